// A Ribbon filter (Dillinger and Walzer, 2021). In the same memory it gives about an eighth of a
// Bloom filter's false positives, but it takes longer to build and cannot be added to.
//
// The filter is a matrix of bits, with a few more rows than keys. A key's hash gives a start row,
// 128 coefficient bits and a fingerprint. Building solves the linear system which says that, for
// each key, the rows that its coefficients select XOR to its fingerprint. A key that was not added
// matches each column with a chance of one half.
//
// Rows come in blocks of 128, and one column of one block is a 16-byte word. To allow a fractional
// number of bits per key, the last blocks have one column more than the others, which are called
// narrow. The first four columns of all blocks are stored first: they reject 15 of 16 absent keys
// from two neighbouring cache lines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace tamis::internal {

// Describes how to read the bytes of one filter, which the caller keeps. This is a file format.
class Ribbon {
 public:
  static constexpr size_t kWordSize = 16;
  static constexpr size_t kMaxColumns = 32;

  // Builds a filter of `hashes` in the first size() bytes of `bytes`. Returns nullopt if `bytes` is
  // too small for even one column, or if no solution was found.
  static std::optional<Ribbon> Build(std::span<const uint64_t> hashes, std::span<char> bytes);
  // Restores a Ribbon from its parameter() and size(). Returns nullopt if the two are inconsistent.
  static std::optional<Ribbon> FromParameter(uint32_t parameter, size_t size);

  uint32_t parameter() const { return blocks_ << 8 | seed_; }
  size_t size() const {
    return (size_t{blocks_} * columns_ + (blocks_ - narrow_blocks_)) * kWordSize;
  }
  double FalsePositiveRate() const;

  // Prefetch fetches the cache lines that reject most absent keys, and PrefetchRest the others.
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
  uint32_t columns_ = 0;        // the number of columns in a narrow block
  uint32_t narrow_blocks_ = 0;  // the number of narrow blocks, which come first
};

}  // namespace tamis::internal
