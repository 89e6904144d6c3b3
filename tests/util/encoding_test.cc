// Hashes, integers and the order of keys.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "util/coding.h"
#include "util/hash.h"
#include "util/key_index.h"
#include "util/keys.h"

namespace tamis::internal {
namespace {

// The values come from the xxHash library, whose other code paths they check too.
TEST(Hash, IsFrozen) {
  struct Vector {
    size_t size;
    uint64_t hash;
    uint32_t checksum;
  };
  const std::vector<Vector> vectors = {
      {0, 0x2D06800538D394C2, 0x1B089C5C},    {1, 0x4C5CCA45D0F4811F, 0x1DE5966B},
      {3, 0x6E3E2670E61106AC, 0x0DDB4CD2},    {8, 0xF9FD4DD0B04D78F5, 0x116E701F},
      {16, 0x86ABF6BACCEA0858, 0xD47AA6F2},   {17, 0xB58BF5DC5022D071, 0xF8CCA2D4},
      {128, 0x10D17F72C0CCBA41, 0x285CD85E},  {240, 0xB6CFAF343FAB81E6, 0x2088F6C4},
      {241, 0x956CAE592C67279E, 0x11E4B16B},  {1024, 0x70BD377D9574F4BB, 0x73396E44},
      {5000, 0xE4007929540F095C, 0x05BE8A8E},
  };
  std::string bytes(5000, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i * 131 + 7);
  for (const auto& [size, hash, checksum] : vectors) {
    EXPECT_EQ(HashKey(bytes.substr(0, size)), hash) << size;
    EXPECT_EQ(Checksum(bytes.substr(0, size), 0x0123456789ABCDEF), checksum) << size;
  }
}

TEST(Coding, VarintsRoundTripAndFailWhenCut) {
  for (int bit = 0; bit < 64; ++bit) {
    for (const uint64_t value : {(uint64_t{1} << bit) - 1, uint64_t{1} << bit, UINT64_MAX >> bit}) {
      std::string bytes;
      PutVarint(bytes, value);
      Decoder whole(bytes);
      EXPECT_EQ(whole.Varint(), value);
      EXPECT_TRUE(whole.ok() && whole.done());
      Decoder cut(std::string_view(bytes).substr(0, bytes.size() - 1));
      cut.Varint();
      EXPECT_FALSE(cut.ok());
    }
  }
}

TEST(Coding, ALengthPastTheEndFails) {
  std::string bytes;
  PutVarint(bytes, UINT64_MAX);
  bytes += "abc";
  Decoder in(bytes);
  EXPECT_EQ(in.String(), "");
  EXPECT_FALSE(in.ok());
  EXPECT_TRUE(in.done());
}

// Few letters and a shared start, so that heads often tie.
std::string AwkwardKey(std::mt19937_64& random) {
  std::string key(random() % 3 * 7, 'p');
  for (uint64_t n = random() % 12; n > 0; --n)
    key += std::string_view("\0\0a\xFF", 4)[random() % 4];
  return key;
}

TEST(Keys, CompareAsMemcmpDoes) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 50'000; ++i) {
    const std::string a = AwkwardKey(random);
    const std::string b = AwkwardKey(random);
    ASSERT_EQ(CompareKeys(a, b) <=> 0, a <=> b);
    if (a >= b) continue;
    const size_t skip = random() % (SharedPrefixSize(a, b) + 1);
    ASSERT_LE(KeyHead(a, skip), KeyHead(b, skip));
    ASSERT_GT(Separator(a, b), a);
    ASSERT_LE(Separator(a, b), b);
  }
}

TEST(KeyIndex, TellsTheHighestHeadFromItsPadding) {
  const std::string high(8, '\xFF');
  for (size_t count = 1; count < 100; ++count) {
    std::vector<std::string_view> keys(count, high);
    keys.front() = "";
    const KeyIndex index(keys);
    EXPECT_EQ(index.CountUpTo(high), count);
    EXPECT_EQ(index.CountUpTo(high + "a"), count);
    EXPECT_EQ(index.CountUpTo(high.substr(1)), 1U);
  }
}

TEST(KeyIndex, CountsAsABinarySearchDoes) {
  std::mt19937_64 random(2);
  for (size_t round = 0; round < 300; ++round) {
    const std::string prefix(round % 3 * 7, 'p');
    std::vector<std::string> keys(round % 60);
    for (std::string& key : keys) key = prefix + AwkwardKey(random);
    std::ranges::sort(keys);
    const KeyIndex index(std::vector<std::string_view>(keys.begin(), keys.end()));
    for (int i = 0; i < 100; ++i) {
      const std::string key = (i % 2 == 0 ? prefix : "") + AwkwardKey(random);
      ASSERT_EQ(index.CountUpTo(key),
                static_cast<size_t>(std::ranges::upper_bound(keys, key) - keys.begin()));
    }
  }
}

}  // namespace
}  // namespace tamis::internal
