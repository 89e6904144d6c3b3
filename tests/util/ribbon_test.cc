#include "util/filter/ribbon.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "util/hash.h"

namespace tamis::internal {
namespace {

std::vector<uint64_t> RandomHashes(size_t count, std::mt19937_64& random) {
  std::vector<uint64_t> hashes(count);
  std::ranges::generate(hashes, std::ref(random));
  return hashes;
}

TEST(Ribbon, MissesNoKeyAtAnySizeOrWidth) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 150; ++round) {
    std::vector<uint64_t> hashes = RandomHashes(400 + random() % 3000, random);
    hashes.push_back(hashes.front());  // two keys may share a hash
    std::vector<char> bytes(hashes.size() * (20 + random() % 400) / 80);
    const std::optional<Ribbon> built = Ribbon::Build(hashes, bytes);
    ASSERT_TRUE(built);
    // Exactly as large as stored, so that a sanitizer sees a read past the end.
    const std::vector<char> stored(bytes.begin(),
                                   bytes.begin() + static_cast<ptrdiff_t>(built->size()));
    const std::optional<Ribbon> ribbon = Ribbon::FromParameter(built->parameter(), stored.size());
    ASSERT_TRUE(ribbon);
    for (const uint64_t hash : hashes) ASSERT_TRUE(ribbon->MayContain(stored.data(), hash));
  }
}

TEST(Ribbon, FractionsOfABitLowerTheRateAsPredicted) {
  constexpr size_t kKeys = 8500;
  constexpr int kChunks = 10;
  constexpr int kTries = 100'000;
  std::mt19937_64 random(2);
  double last_rate = 1;
  for (const double bits : {3.5, 7.0, 7.4, 7.8, 10.0}) {
    double wrong = 0;
    double predicted = 0;
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      std::vector<char> bytes(static_cast<size_t>(kKeys * bits / 8));
      const std::optional<Ribbon> ribbon = Ribbon::Build(RandomHashes(kKeys, random), bytes);
      ASSERT_TRUE(ribbon);
      predicted += ribbon->FalsePositiveRate() / kChunks;
      for (int i = 0; i < kTries; ++i) wrong += ribbon->MayContain(bytes.data(), random()) ? 1 : 0;
    }
    const double rate = wrong / kChunks / kTries;
    EXPECT_NEAR(rate / predicted, 1, 0.1) << bits << " bits";
    EXPECT_LT(rate, last_rate);
    last_rate = rate;
    if (bits == 10) {
      EXPECT_LT(predicted, 0.00125);
    }
  }
}

TEST(Ribbon, RefusesShapesThatDoNotFit) {
  EXPECT_TRUE(Ribbon::FromParameter(2 << 8, 2 * Ribbon::kWordSize));
  EXPECT_FALSE(Ribbon::FromParameter(1 << 8, 2 * Ribbon::kWordSize));
  EXPECT_FALSE(Ribbon::FromParameter(3 << 8, 2 * Ribbon::kWordSize));
  EXPECT_FALSE(Ribbon::FromParameter(2 << 8, 2 * Ribbon::kWordSize + 1));
  EXPECT_FALSE(Ribbon::FromParameter(2 << 8, 65 * Ribbon::kWordSize));
}

TEST(Ribbon, TheFormatIsFrozen) {
  std::vector<uint64_t> hashes;
  for (uint64_t i = 1; i <= 1000; ++i) hashes.push_back(Scramble(i));
  std::vector<char> bytes(1250);
  const std::optional<Ribbon> ribbon = Ribbon::Build(hashes, bytes);
  ASSERT_TRUE(ribbon);
  EXPECT_EQ(ribbon->parameter(), 8U << 8 | 2);
  EXPECT_EQ(HashKey({bytes.data(), ribbon->size()}), 13697474505256039601U);
}

}  // namespace
}  // namespace tamis::internal
