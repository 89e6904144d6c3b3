#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <random>

namespace tamis::bench {

// A random order of the numbers below `size`, computed rather than stored. It is a Feistel network
// on the cells of a near-square grid, so that few results fall past the end and need another turn.
class Permutation {
 public:
  // `size` must be 1 or more.
  Permutation(uint32_t size, std::mt19937_64& random)
      : size_(size),
        column_bits_(static_cast<int>(std::bit_width(size)) / 2),
        rows_(((size - 1) >> column_bits_) + 1) {
    for (uint64_t& key : keys_) key = random();
  }

  // `index` must be below the size.
  uint32_t operator[](uint32_t index) const {
    uint32_t cell = Scramble(index);
    while (cell >= size_) cell = Scramble(cell);
    return cell;
  }

 private:
  // 32 well-mixed bits.
  static uint64_t Hash(uint64_t value) {
    value *= 0x9e3779b9'7f4a7c15;
    return ((value ^ (value >> 32)) * 0xbf58476d'1ce4e5b9) >> 32;
  }

  uint32_t Scramble(uint32_t cell) const {
    const uint64_t last_column = (uint64_t{1} << column_bits_) - 1;
    uint64_t row = cell >> column_bits_;
    uint64_t column = cell & last_column;
    for (size_t round = 0; round < keys_.size(); round += 2) {
      row += (Hash(column ^ keys_[round]) * rows_) >> 32;
      row -= row >= rows_ ? rows_ : 0;
      column ^= Hash(row ^ keys_[round + 1]) & last_column;
    }
    return static_cast<uint32_t>((row << column_bits_) | column);
  }

  uint32_t size_;
  int column_bits_;
  uint64_t rows_;
  std::array<uint64_t, 4> keys_{};
};

}  // namespace tamis::bench
