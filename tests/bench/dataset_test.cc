#include "bench/dataset.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>

#include "bench/keys.h"

namespace tamis::bench {
namespace {

Settings KeysOfSize(size_t size) {
  Settings settings;
  settings.key_size = size;
  return settings;
}

TEST(KeyMaker, SpellsTheNumberInDecimal) {
  KeyMaker keys(KeysOfSize(16));
  for (uint64_t number = 0; number <= UINT32_MAX; number += number < 20'000 ? 1 : 99'991) {
    ASSERT_EQ(keys.Key(static_cast<uint32_t>(number)), fmt::format("{:016}", number));
  }
  EXPECT_EQ(keys.Key(99'999'999), "0000000099999999");
  EXPECT_EQ(keys.Key(UINT32_MAX), "0000004294967295");
}

TEST(KeyMaker, PadsToAnySize) {
  EXPECT_EQ(KeyMaker(KeysOfSize(1)).Key(7), "7");
  EXPECT_EQ(KeyMaker(KeysOfSize(5)).Key(123), "00123");
  EXPECT_EQ(KeyMaker(KeysOfSize(20)).Key(123), "00000000000000000123");
  EXPECT_EQ(KeyMaker(KeysOfSize(5)).Key(Gap{123, 0}), "00123.");
}

TEST(KeyMaker, MatchesOnlyTheWholeKey) {
  for (const size_t size : {10U, 16U, 24U}) {
    KeyMaker keys(KeysOfSize(size));
    const std::string key(keys.Key(1'234'567'890));
    EXPECT_TRUE(keys.Matches(key, 1'234'567'890));
    EXPECT_FALSE(keys.Matches(key + "0", 1'234'567'890));
    EXPECT_FALSE(keys.Matches(key.substr(1), 1'234'567'890));
    for (size_t i = 0; i < size; ++i) {
      EXPECT_FALSE(keys.Matches(std::string(key).replace(i, 1, "x"), 1'234'567'890)) << i;
    }
  }
}

TEST(ValuePool, NeighboursAndVersionsDiffer) {
  // The last size is a whole turn of the pool.
  for (const size_t size : {16U, 100U, 250U, 203'900U}) {
    const ValuePool pool(size, 0.5);
    std::set<std::string_view> neighbours;
    std::set<std::string_view> versions;
    for (uint32_t i = 1; i <= 255; ++i) {
      neighbours.insert(pool.Value({i, Version{1}}));
      versions.insert(pool.Value({UINT32_MAX, static_cast<Version>(i)}));
    }
    EXPECT_EQ(neighbours.size(), 255) << size;
    EXPECT_EQ(versions.size(), 255) << size;
    EXPECT_EQ(versions.begin()->size(), size);
  }
}

}  // namespace
}  // namespace tamis::bench
