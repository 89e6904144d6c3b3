// Needs nothing but bloom.cc, so that it can be built alone for another processor.
#include "util/filter/bloom.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace tamis::internal {
namespace {

TEST(Bloom, VectorAndScalarProbesAgree) {
  std::mt19937_64 random(1);
  for (uint32_t probes = 1; probes <= kMaxBloomProbes; ++probes) {
    int maybes = 0;
    for (int round = 0; round < 4000; ++round) {
      // Dense enough for both answers to be common.
      BloomLine line;
      for (uint8_t& byte : line.bytes) {
        const uint64_t bits = random();
        byte = static_cast<uint8_t>(bits | bits >> 8 | bits >> 16);
      }
      const uint64_t hash = random();
      const bool maybe = BloomMayContainScalar(line, hash, probes);
      ASSERT_EQ(BloomMayContain(line, hash, probes), maybe) << probes << " probes";
      maybes += maybe ? 1 : 0;
    }
    EXPECT_GT(maybes, 200);
    EXPECT_LT(maybes, 3800);
  }
}

TEST(Bloom, TheBitsOfAKeyAreFrozen) {
  // For a hash of 1, a bit's number is the top nine bits of its multiplier.
  BloomLine line;
  BloomAdd(line, 1, 3);
  BloomLine expected;
  for (const unsigned bit : {0x6A0U >> 3, 0xBB6U >> 3, 0x3C6U >> 3})
    expected.bytes[bit / 8] |= static_cast<uint8_t>(1U << bit % 8);
  EXPECT_EQ(line.bytes, expected.bytes);
  EXPECT_EQ(BloomLineOf(0x8000'0000'FFFF'FFFF, 10), 5U);
  EXPECT_EQ(BloomLineOf(UINT64_MAX, 10), 9U);
}

TEST(Bloom, MissesNoKeyAndMeetsItsPredictedRate) {
  for (const double bits : {4.0, 10.0, 14.0}) {
    constexpr size_t kLines = 4096;
    const uint32_t probes = BestBloomProbes(bits);
    std::mt19937_64 random(2);
    std::vector<uint64_t> hashes(static_cast<size_t>(kLines * 512 / bits));
    std::vector<BloomLine> lines(kLines);
    for (uint64_t& hash : hashes) {
      hash = random();
      BloomAdd(lines[BloomLineOf(hash, kLines)], hash, probes);
    }
    const auto maybe = [&](uint64_t hash) {
      return BloomMayContain(lines[BloomLineOf(hash, kLines)], hash, probes);
    };
    for (const uint64_t hash : hashes) ASSERT_TRUE(maybe(hash));

    constexpr int kTries = 1'000'000;
    double wrong = 0;
    for (int i = 0; i < kTries; ++i) wrong += maybe(random()) ? 1 : 0;
    EXPECT_NEAR(wrong / kTries / BloomFalsePositiveRate(bits, probes), 1, 0.1) << bits << " bits";
  }
  EXPECT_LT(BloomFalsePositiveRate(10, BestBloomProbes(10)), 0.01);
}

}  // namespace
}  // namespace tamis::internal
