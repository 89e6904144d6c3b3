// Where a standalone filter keeps a key. This is a file format.
//
// Lines hold unequal numbers of keys, and at low rates the crowded ones cost dearly: at 1e-6, one
// line a key needs a third more memory than an ideal filter. So a key puts at most eight probes
// in a line, and visits as many lines as that takes.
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
  // The probes are dealt out evenly, with the odd ones to the first visits.
  uint32_t ProbesOfVisit(uint32_t visit) const {
    return (hash_count + visits() - 1 - visit) / visits();
  }
};

// What picks the line and the bits of a visit, as a key's hash does in a table's filter.
inline uint64_t HashOfVisit(uint64_t hash, uint32_t visit) {
  return visit == 0 ? hash : Scramble(hash + visit * uint64_t{0x9E3779B97F4A7C15});
}

// The shape that holds `keys`, at least 1, at a `rate` between 0 and 1. An error if it is too big.
Result<BloomShape> ShapeForRate(uint64_t keys, double rate);
// The false-positive rate to expect at the shape's capacity.
double RateAtCapacity(const BloomShape& shape);

}  // namespace tamis::internal
