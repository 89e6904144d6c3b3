// This file is built with -mavx2. It must use no inline function that another file shares, or the
// linker could choose this file's copy for processors that cannot run it.
#if defined(__x86_64__)

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "util/hash.h"

namespace tamis::internal {

uint64_t SeededHashAvx2(const char* bytes, size_t size, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes, size, seed);
}

}  // namespace tamis::internal

#endif
