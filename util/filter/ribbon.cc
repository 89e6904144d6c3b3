#include "util/filter/ribbon.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include "util/coding.h"
#include "util/cpu.h"

namespace tamis::internal {
namespace {

__extension__ using Bits = unsigned __int128;

constexpr size_t kWidth = 128;
constexpr size_t kFrontColumns = 4;
constexpr uint32_t kAttempts = 16;
constexpr uint32_t kSeedsForEachAttempt = 4;

uint64_t Low(Bits bits) { return static_cast<uint64_t>(bits); }
uint64_t High(Bits bits) { return static_cast<uint64_t>(bits >> 64); }
uint32_t Parity(Bits bits) {
  return static_cast<uint32_t>(__builtin_parityll(Low(bits) ^ High(bits)));
}

uint64_t Fold(uint64_t x, uint64_t multiplier) {
  const Bits product = Bits{x} * multiplier;
  return Low(product) ^ High(product);
}

// The multipliers here are the fractions of the square roots of 3, 5, 7 and 11.
uint64_t Mix(uint64_t hash, uint32_t seed) {
  return (hash ^ (seed * 0xBB67AE8584CAA73B)) * 0x3C6EF372FE94F82B;
}

}  // namespace

struct Ribbon::Equation {
  size_t start;
  Bits coefficients;  // bit 0 is set
  uint32_t fingerprint;
};

// An equation never starts in the last block, so there is always a next block for it to run into.
inline size_t Ribbon::StartOf(uint64_t mixed) const {
  return ((mixed >> 32) * ((blocks_ - 1) * kWidth)) >> 32;
}

inline Ribbon::Equation Ribbon::EquationOf(uint64_t hash) const {
  const uint64_t mixed = Mix(hash, seed_);
  const uint64_t low = Fold(mixed, 0xA54FF53A5F1D36F1);
  return {StartOf(mixed), Bits{Fold(mixed, 0x510E527FADE682D1)} << 64 | low | 1,
          static_cast<uint32_t>(hash)};
}

inline size_t Ribbon::WordOffset(size_t block, size_t column) const {
  const size_t front = std::min<size_t>(kFrontColumns, columns_);
  if (column < front) return (block * front + column) * kWordSize;
  const size_t wide_before = block - std::min<size_t>(block, narrow_blocks_);
  return (blocks_ * front + block * (columns_ - front) + wide_before + column - front) * kWordSize;
}

// The equations in echelon form: row i holds one whose first coefficient is that of row i, or none.
class Ribbon::System {
 public:
  explicit System(size_t rows) : coefficients_(rows), fingerprints_(rows) {}

  // Returns false if the equation contradicts those already added.
  bool Add(Equation equation) {
    auto& [row, coefficients, fingerprint] = equation;
    while (coefficients_[row] != 0) {
      coefficients ^= coefficients_[row];
      fingerprint ^= fingerprints_[row];
      if (Low(coefficients) == 0) [[unlikely]] {
        if (coefficients == 0) return fingerprint == 0;
        coefficients >>= 64;
        row += 64;
      }
      const int shift = std::countr_zero(Low(coefficients)) & 63;
      coefficients >>= shift;
      row += static_cast<size_t>(shift);
    }
    coefficients_[row] = coefficients;
    fingerprints_[row] = fingerprint;
    return true;
  }

  // Solves by back substitution, from the last row to the first. The extra column does not matter
  // to an equation that starts in a narrow block, so that column is not solved there.
  void Solve(const Ribbon& ribbon, char* bytes) const {
    std::array<Bits, kMaxColumns> windows{};  // bit i: the row i after the present one
    for (size_t block = ribbon.blocks_; block-- > 0;) {
      const size_t columns = ribbon.ColumnsOf(block);
      for (size_t row = (block + 1) * kWidth; row-- > block * kWidth;) {
        const Bits coefficients = coefficients_[row];
        uint32_t fingerprint = fingerprints_[row];
        for (size_t column = 0; column < columns; ++column, fingerprint >>= 1) {
          const Bits window = windows[column] << 1;
          windows[column] = window | (Parity(window & coefficients) ^ (fingerprint & 1));
        }
      }
      for (size_t column = 0; column < columns; ++column)
        Store(bytes + ribbon.WordOffset(block, column), windows[column]);
    }
  }

 private:
  std::vector<Bits> coefficients_;
  std::vector<uint32_t> fingerprints_;
};

std::optional<Ribbon> Ribbon::FromParameter(uint32_t parameter, size_t size) {
  Ribbon ribbon;
  ribbon.blocks_ = parameter >> 8;
  ribbon.seed_ = parameter & 0xFF;
  const size_t words = size / kWordSize;
  if (size % kWordSize != 0 || ribbon.blocks_ < 2 || words < ribbon.blocks_ ||
      words > ribbon.blocks_ * kMaxColumns) {
    return std::nullopt;
  }
  ribbon.columns_ = static_cast<uint32_t>(words / ribbon.blocks_);
  ribbon.narrow_blocks_ = ribbon.blocks_ - static_cast<uint32_t>(words % ribbon.blocks_);
  return ribbon;
}

std::optional<Ribbon> Ribbon::Build(std::span<const uint64_t> hashes, std::span<char> bytes) {
  // Under 2% more rows than keys usually give a solution. Every second failure adds a block.
  const size_t least_blocks =
      std::max<size_t>(2, (hashes.size() + hashes.size() / 100 + 8 + kWidth - 1) / kWidth);
  for (uint32_t attempt = 0; attempt < kAttempts; ++attempt) {
    const size_t blocks = least_blocks + attempt / 2;
    const size_t size = std::min(bytes.size() / kWordSize, blocks * kMaxColumns) * kWordSize;
    std::optional<Ribbon> ribbon = FromParameter(static_cast<uint32_t>(blocks << 8), size);
    if (!ribbon) break;
    ribbon->seed_ = ribbon->BestSeed(hashes, attempt * kSeedsForEachAttempt);
    System system(blocks * kWidth);
    if (std::ranges::all_of(hashes,
                            [&](uint64_t hash) { return system.Add(ribbon->EquationOf(hash)); })) {
      system.Solve(*ribbon, bytes.data());
      return ribbon;
    }
  }
  return std::nullopt;
}

// Picks the seed that should be cheapest to solve. Equations queue for rows as keys do for slots in
// linear probing. The work of solving grows with the queue, and a queue of 128 has no solution.
// Counting where the equations start is far cheaper than solving, and tells the queue's length.
uint32_t Ribbon::BestSeed(std::span<const uint64_t> hashes, uint32_t first) const {
  constexpr uint64_t kRows = 16;  // the starts in this many rows are counted together
  std::pair<uint64_t, uint32_t> best(UINT64_MAX, first);
  for (uint32_t seed = first; seed < first + kSeedsForEachAttempt; ++seed) {
    std::vector<uint32_t> starts(blocks_ * kWidth / kRows);
    for (const uint64_t hash : hashes) ++starts[StartOf(Mix(hash, seed)) / kRows];
    uint64_t queue = 0;
    uint64_t work = 0;
    for (const uint32_t count : starts) {
      queue = std::max(queue + count, kRows) - kRows;
      work += queue;
    }
    best = std::min(best, {work, seed});
  }
  return best.second;
}

double Ribbon::FalsePositiveRate() const {
  const double narrow_share =
      static_cast<double>(std::min(narrow_blocks_, blocks_ - 1)) / (blocks_ - 1);
  return std::ldexp((1 + narrow_share) / 2, -static_cast<int>(columns_));
}

// With under four columns it fetches the wrong lines, but such a filter is small.
void Ribbon::Prefetch(const char* bytes, uint32_t parameter, uint64_t hash) {
  Ribbon ribbon;
  ribbon.blocks_ = parameter >> 8;
  const size_t block = ribbon.StartOf(Mix(hash, parameter & 0xFF)) / kWidth;
  internal::Prefetch(bytes + block * kFrontColumns * kWordSize, 2 * kCacheLineSize);
}

void Ribbon::PrefetchRest(const char* bytes, uint64_t hash) const {
  if (columns_ <= kFrontColumns) return;
  const size_t block = StartOf(Mix(hash, seed_)) / kWidth;
  const size_t begin = WordOffset(block, kFrontColumns) & ~(kCacheLineSize - 1);
  internal::Prefetch(bytes + begin,
                     WordOffset(block + 1, ColumnsOf(block) - 1) + kWordSize - begin);
}

bool Ribbon::MayContain(const char* bytes, uint64_t hash) const {
  const auto [start, coefficients, fingerprint] = EquationOf(hash);
  const size_t block = start / kWidth;
  const Bits here = coefficients << (start % kWidth);
  const Bits next = coefficients >> 1 >> (kWidth - 1 - start % kWidth);
  const auto sum = [&](const char* word, const char* next_word) {
    return Parity((Load<Bits>(word) & here) ^ (Load<Bits>(next_word) & next));
  };

  size_t column = 0;
  if (columns_ >= kFrontColumns) [[likely]] {
    const char* front = bytes + block * kFrontColumns * kWordSize;
    uint32_t sums = 0;
    for (; column < kFrontColumns; ++column) {
      sums |= sum(front + column * kWordSize, front + (kFrontColumns + column) * kWordSize)
              << column;
    }
    if (sums != fingerprint % (1U << kFrontColumns)) return false;
  }
  uint32_t wrong = 0;
  for (const size_t columns = ColumnsOf(block); column < columns; ++column) {
    wrong |= sum(bytes + WordOffset(block, column), bytes + WordOffset(block + 1, column)) ^
             (fingerprint >> column);
  }
  return (wrong & 1) == 0;
}

}  // namespace tamis::internal
