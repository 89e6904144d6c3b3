#pragma once

#include <cstddef>
#include <cstdint>

namespace tamis::internal {

inline constexpr size_t kCacheLineSize = 64;

#if defined(__x86_64__)
// Returns false until the runtime's constructors have run, which only means that scalar code is
// used.
inline bool HasAvx2() { return static_cast<bool>(__builtin_cpu_supports("avx2")); }
#endif

inline void Prefetch(const void* start, size_t size = 1) {
  for (size_t offset = 0; offset < size; offset += kCacheLineSize) {
    __builtin_prefetch(static_cast<const char*>(start) + offset);
    // Without this, GCC sees no effect in a function that only prefetches, and drops its calls.
    asm volatile("");
  }
}

// Prefetches the cache lines that later small appends after `end` will write. Otherwise a store
// that misses the cache would delay the next lock. The lines need not be mapped, as a prefetch
// never faults.
inline void PrefetchForAppends(const char* end) {
  const auto address = reinterpret_cast<uintptr_t>(end);
  for (size_t line = 4; line < 7; ++line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the end of the object
    __builtin_prefetch(reinterpret_cast<const void*>(address + line * kCacheLineSize), 1);
  }
}

}  // namespace tamis::internal
