#include "bench/workloads/permutation.h"

#include <gtest/gtest.h>

#include <array>
#include <vector>

namespace tamis::bench {
namespace {

TEST(Permutation, GivesEachNumberOnce) {
  std::mt19937_64 random(1);
  for (uint32_t size = 1; size < 70'000; size += size < 300 ? 1 : size / 3) {
    const Permutation order(size, random);
    std::vector<bool> seen(size);
    for (uint32_t index = 0; index < size; ++index) seen.at(order[index]) = true;
    ASSERT_EQ(seen, std::vector(size, true)) << size;
  }
}

// A load with any order left in it would flatter a memstore or a compaction.
TEST(Permutation, ANumberSaysNothingOfTheNext) {
  constexpr uint32_t kPairs = 100'000;
  constexpr uint64_t kBands = 16;
  std::mt19937_64 random(2);
  for (const uint32_t size : {200'000U, 60'000'000U, 4'000'000'000U}) {
    const Permutation order(size, random);
    const auto band = [&](uint32_t index) { return order[index] * kBands / size; };
    std::array<int, kBands * kBands> pairs{};
    for (uint32_t i = 0; i < kPairs; ++i) ++pairs.at((band(i) * kBands) + band(i + 1));
    // Five standard deviations.
    for (const int count : pairs) ASSERT_NEAR(count, double{kPairs} / pairs.size(), 100) << size;
  }
}

}  // namespace
}  // namespace tamis::bench
