// These functions are part of the file formats, and test vectors freeze them.
#pragma once

#include <cstdint>
#include <string_view>

namespace tamis::internal {

// Returns the 64-bit XXH3 with no seed. A read computes it once, and uses it for every filter.
uint64_t HashKey(std::string_view key);

// Returns the low 32 bits of XXH3 with a seed. The seed says where the bytes belong, so that good
// bytes in the wrong place fail too.
uint32_t Checksum(std::string_view bytes, uint64_t seed);

// A bijection in which every bit of the result depends on every bit of `x`.
inline uint64_t Scramble(uint64_t x) {
  x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93;
  x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93;
  return x ^ (x >> 32);
}

}  // namespace tamis::internal
