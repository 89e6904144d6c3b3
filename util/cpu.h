#pragma once

#include <cstddef>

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

}  // namespace tamis::internal
