#include "util/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tamis::internal {

uint64_t HashKey(std::string_view key) { return XXH3_64bits(key.data(), key.size()); }

uint32_t Checksum(std::string_view bytes, uint64_t seed) {
  return static_cast<uint32_t>(XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed));
}

}  // namespace tamis::internal
