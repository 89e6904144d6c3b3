#pragma once

#include <cstddef>
#include <cstdint>

namespace tamis::internal {

inline constexpr size_t kCacheLineSize = 64;

#if defined(__x86_64__)
// False until the runtime's constructors have run, which only means that scalar code is used.
inline bool HasAvx2() { return static_cast<bool>(__builtin_cpu_supports("avx2")); }
#endif

inline void Prefetch(const void* start, size_t size = 1) {
  for (size_t offset = 0; offset < size; offset += kCacheLineSize) {
    __builtin_prefetch(static_cast<const char*>(start) + offset);
    // GCC takes a function that only prefetches for one without effect, and drops its calls.
    asm volatile("");
  }
}

// For small writes that follow each other from `end` on. A store that misses the cache would hold
// up the next lock. The lines need not be mapped, as a prefetch never faults.
inline void PrefetchForAppends(const char* end) {
  const auto address = reinterpret_cast<uintptr_t>(end);
  for (size_t line = 4; line < 7; ++line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the end of the object
    __builtin_prefetch(reinterpret_cast<const void*>(address + line * kCacheLineSize), 1);
  }
}

}  // namespace tamis::internal
