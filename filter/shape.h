// Decides which bits of a standalone filter belong to a key. This is part of the file format.
//
// The filter is an array of 64-byte lines, and a probe tests one bit of a line. Lines hold unequal
// numbers of keys, and at low false-positive rates the crowded ones cost dearly: at 1e-6, keeping
// each key in one line needs a third more memory than an ideal filter. So a key's probes are split
// into visits. Each visit picks a line and makes at most eight probes in it.
#pragma once

#include <cstdint>

#include "tamis/bloom_filter.h"
#include "util/filter/bloom.h"
#include "util/hash.h"

namespace tamis::internal {

inline constexpr uint64_t kBloomLineBits = 8 * sizeof(BloomLine);
inline constexpr uint32_t kProbesPerVisit = 8;

inline bool IsBloomRate(double rate) { return rate > 0 && rate < 1; }

struct BloomShape {
  uint32_t line_count = 0;
  uint32_t hash_count = 0;
  uint64_t capacity = 0;  // in keys

  uint64_t bits() const { return line_count * kBloomLineBits; }
  uint64_t bytes() const { return bits() / 8; }
  bool valid() const {
    return bits() <= kMaxBloomBits && hash_count >= 1 && hash_count <= kMaxBloomHashes &&
           capacity >= 1 && capacity <= bits();
  }

  uint32_t visits() const { return (hash_count + kProbesPerVisit - 1) / kProbesPerVisit; }
  // The probes are divided evenly among the visits, and the first visits take the remainder.
  uint32_t ProbesOfVisit(uint32_t visit) const {
    return (hash_count + visits() - 1 - visit) / visits();
  }
};

// Returns the hash that picks the line and the bits of a visit, as a key's hash does in a table's
// filter.
inline uint64_t HashOfVisit(uint64_t hash, uint32_t visit) {
  return visit == 0 ? hash : Scramble(hash + visit * uint64_t{0x9E3779B97F4A7C15});
}

// Returns the shape that holds `keys` keys (at least 1) at a false-positive `rate` between 0 and 1,
// or an error if that filter would be too big.
Result<BloomShape> ShapeForRate(uint64_t keys, double rate);
// Returns the false-positive rate to expect when the filter holds as many keys as its capacity.
double RateAtCapacity(const BloomShape& shape);

}  // namespace tamis::internal
