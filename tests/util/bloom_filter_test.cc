#include "tamis/bloom_filter.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/sanitizers.h"

namespace tamis::test {
namespace {

constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

void AddNumbers(BloomFilter& filter, uint64_t first, uint64_t end) {
  for (uint64_t key = first; key < end; ++key) filter.Add(key);
}

double ShareOfMaybes(const BloomFilter& filter, uint64_t first, uint64_t end) {
  uint64_t maybes = 0;
  for (uint64_t key = first; key < end; ++key) maybes += filter.MayContain(key) ? 1U : 0U;
  return static_cast<double>(maybes) / static_cast<double>(end - first);
}

TEST(BloomFilter, MeetsItsRateInLittleMoreThanIdealMemory) {
  constexpr uint64_t kKeys = 50'000;
  for (const double rate : {0.1, 0.03, 0.01, 1e-3, 3e-4, 1e-4, 1e-5, 1e-6}) {
    SCOPED_TRACE(rate);
    BloomFilter filter = Must(BloomFilter::Create(kKeys, rate));
    AddNumbers(filter, 0, kKeys);
    EXPECT_EQ(ShareOfMaybes(filter, 0, kKeys), 1);

    const BloomFilterInfo info = filter.Info();
    const double ideal_bits = -std::log(rate) * kKeys / (std::numbers::ln2 * std::numbers::ln2);
    EXPECT_LT(static_cast<double>(info.bits), 1.25 * ideal_bits);
    EXPECT_NEAR(static_cast<double>(info.estimated_keys), kKeys, kKeys * 0.02);
    const double probes_per_bit = 1.0 * info.hash_count * kKeys / static_cast<double>(info.bits);
    EXPECT_NEAR(info.fill, 1 - std::exp(-probes_per_bit), 0.01);
    EXPECT_LT(info.false_positive_rate, 1.15 * rate);
    EXPECT_FALSE(info.overfull);
    // Lower rates take too long to count.
    if (rate < (kSanitized ? 1e-3 : 1e-4)) continue;
    const double measured =
        ShareOfMaybes(filter, kKeys, kKeys + static_cast<uint64_t>(1000 / rate));
    EXPECT_LT(measured, 1.15 * rate);
    EXPECT_NEAR(measured, info.false_positive_rate, 0.12 * rate);
  }
}

TEST(BloomFilter, RegularStringsMeetTheRate) {
  const auto little_endian = [](uint64_t n) { return std::string(reinterpret_cast<char*>(&n), 8); };
  for (int kind = 0; kind < 3; ++kind) {
    const auto key = [&](uint64_t n) {
      if (kind == 2) return std::string(300, '/') + std::to_string(n);
      return little_endian(kind == 0 ? n : __builtin_bswap64(n));
    };
    BloomFilter filter = Must(BloomFilter::Create(20'000, 0.01));
    for (uint64_t n = 0; n < 20'000; ++n) filter.Add(key(n));
    int maybes = 0;
    for (uint64_t n = 20'000; n < 120'000; ++n) maybes += filter.MayContain(key(n)) ? 1 : 0;
    EXPECT_NEAR(maybes, 1000, 150) << kind;
  }
}

TEST(BloomFilter, EqualNumbersAreOneKey) {
  const auto hash = [](auto key) { return BloomKey(key).hash(); };
  EXPECT_EQ(hash(7), hash(uint8_t{7}));
  EXPECT_EQ(hash(7), hash(7.0F));
  EXPECT_EQ(hash(int16_t{-7}), hash(-7.0));
  EXPECT_EQ(hash(0), hash(-0.0));
  EXPECT_EQ(hash(0.5F), hash(0.5));
  EXPECT_EQ(hash(uint64_t{1} << 63), hash(0x1p63));
  EXPECT_EQ(hash(std::numeric_limits<int64_t>::min()), hash(-0x1p63));
  EXPECT_EQ(hash(std::nan("1")), hash(-std::nanf("2")));

  EXPECT_NE(hash(7), hash("7"));
  EXPECT_NE(hash(7), hash(7.5));
  EXPECT_NE(hash(-1), hash(std::numeric_limits<uint64_t>::max()));
  EXPECT_NE(hash(0x1p64), hash(0));
  EXPECT_NE(hash(HUGE_VAL), hash(-HUGE_VAL));
}

TEST(BloomFilter, AddSaysWhetherAKeyOfAnyKindIsNew) {
  BloomFilter filter = Must(BloomFilter::Create(100, 1e-6));
  for (const bool first : {true, false}) {
    EXPECT_EQ(filter.MayContain(""), !first);
    EXPECT_EQ(filter.MayContain(2.5), !first);
    EXPECT_EQ(filter.Add(""), first);
    EXPECT_EQ(filter.Add(std::string("\0", 1)), first);
    EXPECT_EQ(filter.Add(std::string(1 << 20, 'x')), first);
    EXPECT_EQ(filter.Add(0), first);
    EXPECT_EQ(filter.Add(2.5), first);
  }
}

// A short string is hashed and probed by code of its own.
TEST(BloomFilter, AStringAnswersAsItsBloomKey) {
  for (uint32_t hashes = 1; hashes <= 9; ++hashes) {
    BloomFilter filter = Must(BloomFilter::CreateWithBits(2000 * hashes, hashes));
    for (size_t size = 0; size <= 40; ++size) {
      for (int last = 0; last < 256; ++last) {
        const std::string key = std::string(size, '\xE9') + static_cast<char>(last);
        ASSERT_EQ(filter.MayContain(key), filter.MayContain(BloomKey(key)));
        if (last % 5 != 0) continue;
        filter.Add(BloomKey(key));
        ASSERT_TRUE(filter.MayContain(key));
      }
    }
  }
}

TEST(BloomFilter, BatchesAnswerAsSingleCalls) {
  for (const auto create : {BloomFilter::Create, BloomFilter::CreateGrowing}) {
    for (const size_t count : {0U, 1U, 16U, 17U, 5000U}) {
      BloomFilter single = Must(create(1000, 0.001));
      BloomFilter batched = Must(create(1000, 0.001));
      std::vector<std::string> keys(count);
      std::vector<bool> fresh(count);
      for (size_t i = 0; i < count; ++i)
        fresh[i] = single.Add(keys[i] = std::to_string(i * i % 4001));
      EXPECT_EQ(batched.MultiAdd(keys), fresh);
      std::vector<bool> maybe(count);
      for (size_t i = 0; i < count; ++i) maybe[i] = single.MayContain(keys[i] = std::to_string(i));
      EXPECT_EQ(batched.MultiMayContain(keys), maybe);
    }
  }
}

TEST(BloomFilter, ArgumentsOutOfRangeNameTheRange) {
  for (const auto create : {BloomFilter::Create, BloomFilter::CreateGrowing}) {
    for (const double rate : {0.0, 1.0, 2.0, -1.0, std::nan(""), HUGE_VAL, 1e-300}) {
      EXPECT_ERROR(create(100, rate), kInvalid, {"from 1e-09 to below 1"});
    }
    EXPECT_ERROR(create(0, 0.01), kInvalid, {"at least 1 key"});
    EXPECT_ERROR(create(std::numeric_limits<uint64_t>::max(), 0.01), kInvalid, {"holds 1 to "});
    for (const double rate : {0.99, 0.5, kMinBloomRate}) {
      BloomFilter filter = Must(create(5000, rate));
      AddNumbers(filter, 0, 5000);
      EXPECT_EQ(ShareOfMaybes(filter, 0, 5000), 1);
      EXPECT_LE(ShareOfMaybes(filter, 5000, 15'000), 1.1 * rate);
    }
  }
  EXPECT_ERROR(BloomFilter::CreateWithBits(0, 3), kInvalid, {"1 to 274877906944 bits"});
  EXPECT_ERROR(BloomFilter::CreateWithBits(kMaxBloomBits + 1, 3), kInvalid, {"1 to 274877906944"});
  EXPECT_ERROR(BloomFilter::CreateWithBits(512, 0), kInvalid, {"1 to 64"});
  EXPECT_ERROR(BloomFilter::CreateWithBits(512, 65), kInvalid, {"1 to 64"});
}

TEST(BloomFilter, EveryHashCountSetsThatManyBits) {
  for (uint32_t hashes = 1; hashes <= kMaxBloomHashes; ++hashes) {
    BloomFilter filter = Must(BloomFilter::CreateWithBits(100'000, hashes));
    AddNumbers(filter, 0, 20);
    EXPECT_EQ(ShareOfMaybes(filter, 0, 20), 1);
    const BloomFilterInfo info = filter.Info();
    EXPECT_EQ(info.bits, 100'352U);
    EXPECT_NEAR(info.fill * 100'352 / 20, hashes, 0.06 * hashes);
  }
}

TEST(BloomFilter, WorksAroundTwoToThe32Bits) {
  constexpr uint64_t kEdge = uint64_t{1} << 32;
  for (const uint64_t bits : {kEdge - 512, kEdge, kEdge + 512}) {
    BloomFilter filter = Must(BloomFilter::CreateWithBits(bits, 4));
    AddNumbers(filter, 0, 20);
    EXPECT_EQ(ShareOfMaybes(filter, 0, 20), 1);
    EXPECT_EQ(ShareOfMaybes(filter, 20, 100), 0);
    if (kSanitized) continue;  // too slow to read it all
    const BloomFilterInfo info = filter.Info();
    EXPECT_EQ(info.bits, bits);
    EXPECT_EQ(info.estimated_keys, 20U);
  }
}

TEST(BloomFilter, SaysWhenItIsOverfull) {
  for (const uint64_t keys : {1300U, 100'000U}) {
    BloomFilter filter = Must(BloomFilter::Create(1000, 0.01));
    AddNumbers(filter, 0, keys);
    EXPECT_EQ(ShareOfMaybes(filter, 0, keys), 1);
    EXPECT_TRUE(filter.Info().overfull);
    EXPECT_NEAR(filter.Info().false_positive_rate, ShareOfMaybes(filter, keys, keys + 50'000),
                0.005);
  }
}

TEST(BloomFilter, OneThatGrowsKeepsItsRate) {
  BloomFilter filter = Must(BloomFilter::CreateGrowing(1, 0.01));
  for (const uint64_t keys : {1000U, 10'000U, 130'000U}) {
    AddNumbers(filter, 0, keys);
    EXPECT_EQ(ShareOfMaybes(filter, 0, keys), 1);
    EXPECT_LT(ShareOfMaybes(filter, keys, keys + 50'000), 0.01);
    const BloomFilterInfo info = filter.Info();
    EXPECT_FALSE(info.overfull);
    EXPECT_NEAR(static_cast<double>(info.estimated_keys) / static_cast<double>(keys), 1, 0.03);
    EXPECT_LT(info.capacity, 3 * keys) << "keys that come again take no room";
  }
}

TEST(BloomFilter, MergeGivesTheUnion) {
  BloomFilter low = Must(BloomFilter::Create(3000, 1e-5));
  BloomFilter high = Must(BloomFilter::Create(3000, 1e-5));
  BloomFilter all = Must(BloomFilter::Create(3000, 1e-5));
  AddNumbers(low, 0, 2000);
  AddNumbers(high, 1000, 3000);
  AddNumbers(all, 0, 3000);
  ASSERT_OK(low.Merge(high));
  ASSERT_OK(low.Merge(low));
  EXPECT_EQ(ShareOfMaybes(low, 0, 3000), 1);
  EXPECT_EQ(low.Info().fill, all.Info().fill);

  EXPECT_ERROR(low.Merge(Must(BloomFilter::Create(4000, 1e-5))), kInvalid, {"same number of keys"});
  EXPECT_ERROR(low.Merge(Must(BloomFilter::CreateWithBits(low.Info().bits, 2))), kInvalid);
  EXPECT_ERROR(low.Merge(Must(BloomFilter::CreateGrowing(3000, 1e-5))), kInvalid, {"grows"});
}

// Threads meet in the words of a filter, and as one grows.
TEST(BloomFilter, ThreadsLoseNoKey) {
  constexpr uint64_t kEach = 15'000;
  for (const bool grows : {false, true}) {
    BloomFilter filter =
        Must(grows ? BloomFilter::CreateGrowing(1, 0.001) : BloomFilter::Create(4 * kEach, 0.001));
    std::atomic<uint64_t> latest = 0;
    std::atomic<int> missed = 0;
    filter.Add(0);
    std::vector<std::thread> threads(4);
    for (uint64_t first = 0; std::thread & thread : threads) {
      thread = std::thread([&, first] {
        for (uint64_t key = first; key < first + kEach; ++key) {
          filter.Add(key);
          if (!filter.MayContain(latest.exchange(key))) ++missed;
          if (key % 5000 == 0 && filter.Info().overfull) ++missed;
        }
      });
      first += kEach;
    }
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(missed, 0);
    EXPECT_EQ(ShareOfMaybes(filter, 0, 4 * kEach), 1);
    EXPECT_LT(ShareOfMaybes(filter, 4 * kEach, 10 * kEach), 0.0015);
  }
}

}  // namespace
}  // namespace tamis::test
