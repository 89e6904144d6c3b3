#pragma once

namespace tamis::test {

// Whether a sanitizer has replaced the allocator. Such a build makes system calls of its own, and
// needs several times the memory.
#ifdef TAMIS_TEST_SANITIZED
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

}  // namespace tamis::test
