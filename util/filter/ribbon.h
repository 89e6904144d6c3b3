// A Ribbon filter (Dillinger and Walzer, 2021). In the same memory it gives about an eighth of a
// Bloom filter's false positives, but it takes longer to build and cannot be added to.
//
// The filter is a matrix of bits, with a few more rows than keys. A key's hash gives a start row,
// 128 coefficient bits and a fingerprint. Building solves the linear system which says that, for
// each key, the rows that its coefficients select XOR to its fingerprint. Another key passes each
// column by a chance of one half.
//
// Rows come in blocks of 128, and one column of one block is a 16-byte word. For a fractional
// number of bits a key, the last blocks have one column more than the others. The first four
// columns of all blocks are stored first: they reject 15 of 16 absent keys from two neighbouring
// cache lines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace tamis::internal {

// How the bytes of one filter are to be read. This is a file format.
class Ribbon {
 public:
  static constexpr size_t kWordSize = 16;
  static constexpr size_t kMaxColumns = 32;

  // Fills the front of `bytes`, size() of them, with a filter of `hashes`. Nullopt if they are too
  // few for a column, or if no solution was found.
  static std::optional<Ribbon> Build(std::span<const uint64_t> hashes, std::span<char> bytes);
  // Nullopt unless they fit together.
  static std::optional<Ribbon> FromParameter(uint32_t parameter, size_t size);

  uint32_t parameter() const { return blocks_ << 8 | seed_; }
  size_t size() const {
    return (size_t{blocks_} * columns_ + (blocks_ - narrow_blocks_)) * kWordSize;
  }
  double FalsePositiveRate() const;

  // The lines that reject most absent keys, and the others.
  static void Prefetch(const char* bytes, uint32_t parameter, uint64_t hash);
  void PrefetchRest(const char* bytes, uint64_t hash) const;
  bool MayContain(const char* bytes, uint64_t hash) const;

 private:
  struct Equation;
  class System;

  Ribbon() = default;
  uint32_t BestSeed(std::span<const uint64_t> hashes, uint32_t first) const;
  size_t StartOf(uint64_t mixed) const;
  Equation EquationOf(uint64_t hash) const;
  size_t ColumnsOf(size_t block) const { return columns_ + (block >= narrow_blocks_ ? 1 : 0); }
  size_t WordOffset(size_t block, size_t column) const;

  uint32_t blocks_ = 0;
  uint32_t seed_ = 0;
  uint32_t columns_ = 0;        // of the narrow blocks
  uint32_t narrow_blocks_ = 0;  // the first so many
};

}  // namespace tamis::internal
