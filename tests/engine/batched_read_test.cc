// MultiGet, MayContain and prefix filters: they change what a read costs, never what it gives.

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

TEST(MultiGetTest, ReadsEachPageOnceEvenWithoutTheCache) {
  TestDb db({.family = ManualFamily()});
  const Rows rows = FlushOverlappingRuns(db->DefaultFamily(), 3, 2000);
  const uint64_t before_scan = db.metric(Metric::kDataReads);
  Scan(db->DefaultFamily(), {}, {.fill_cache = false});
  const uint64_t pages = db.metric(Metric::kDataReads) - before_scan;

  Random random(1);
  std::vector<std::string> keys;
  keys.reserve(30'000);
  for (int i = 0; i < 30'000; ++i) keys.push_back(Key(random.Below(12'000)));
  const uint64_t before = db.metric(Metric::kDataReads);
  const auto values = Must(
      db->MultiGet(std::vector<std::string_view>(keys.begin(), keys.end()), {.fill_cache = false}));
  EXPECT_LE(db.metric(Metric::kDataReads) - before, pages);
  ASSERT_EQ(values.size(), keys.size());
  for (size_t i = 0; i < keys.size(); ++i) ASSERT_EQ(values[i], Find(rows, keys[i]));
}

TEST(MultiGetTest, TakesNoKeysAndRefusesALongOne) {
  TestDb db;
  EXPECT_TRUE(Must(db->MultiGet({})).empty());
  const std::string long_key(kMaxKeySize + 1, 'k');
  const std::vector<std::string_view> keys = {"a", long_key};
  EXPECT_ERROR(db->MultiGet(keys), StatusCode::kInvalidArgument, {"key", "65536"});
  ASSERT_OK(db->Close());
  EXPECT_ERROR(db->MultiGet({}), StatusCode::kClosed);
  EXPECT_ERROR(db->MayContain("a"), StatusCode::kClosed);
}

TEST(MayContainTest, ReadsNoDataAndRulesOutMostAbsentKeys) {
  TestDb db({.family = ManualFamily()});
  const Rows rows = FlushOverlappingRuns(db->DefaultFamily(), 3, 2000);
  ASSERT_OK(db.Reopen());
  for (const auto& [key, value] : rows) ASSERT_TRUE(Must(db->MayContain(key)));
  uint64_t maybes = 0;
  for (uint64_t odd = 1; odd < 12'000; odd += 2) maybes += Must(db->MayContain(Key(odd))) ? 1U : 0U;
  EXPECT_LT(maybes, 90);
  ASSERT_OK(db->Delete(Key(0)));
  EXPECT_FALSE(Must(db->MayContain(Key(0)))) << "a memstore's answer is exact";
  EXPECT_EQ(db.metric(Metric::kDataReads), 0);
}

// Thirteen bytes, like any Key().
constexpr size_t kPrefixLength = 13;

// Groups of 1 to 200 keys under the even prefixes, and some keys that are shorter than a prefix.
Rows PrefixGroups(uint64_t groups) {
  Rows rows;
  for (uint64_t group = 0; group < groups; ++group) {
    const std::string prefix = Key(2 * group);
    if (group % 3 == 0) rows[prefix] = "bare";
    if (group % 7 == 0) rows[prefix.substr(0, kPrefixLength - 1)] = "short";
    for (uint64_t i = 0; i <= group * 37 % 200; ++i)
      rows[prefix + std::to_string(1000 + 2 * i)] = "v";
  }
  return rows;
}

TEST(PrefixFilterTest, ScansAreTheSameWhereverChunksAndFilesEnd) {
  constexpr uint64_t kGroups = 120;
  const Rows rows = PrefixGroups(kGroups);
  for (const FilterKind filter : {FilterKind::kBloom, FilterKind::kRibbon}) {
    TestDb db({.family = FamilyOptions{.block_size = 160,
                                       .file_size = 48 << 10,
                                       .filter = filter,
                                       .prefix_length = kPrefixLength}});
    PutAndFlush(db->DefaultFamily(), rows);
    ASSERT_GT(Must(db->ListFiles()).front().filter_chunks, 1);
    for (uint64_t number = 0; number <= 2 * kGroups; ++number) {
      const std::string prefix = Key(number);
      for (const KeyRange& range :
           {KeyRange::Prefix(prefix), KeyRange::Between(prefix + "1101", prefix + "1301"),
            KeyRange::Between(prefix + "9", prefix + "\xFF"),
            KeyRange::Between(prefix, Key(number + 1) + "1002")}) {
        ASSERT_TRUE(Holds(db->DefaultFamily(), Within(rows, range), {}, range))
            << range.begin_key();
      }
    }
    EXPECT_GT(db.metric(Metric::kPrefixRejections), kGroups);
  }
}

TEST(PrefixFilterTest, ScansOfAbsentPrefixesSeldomReadData) {
  constexpr uint64_t kPrefixes = 10'000;
  TestDb db({.family = FamilyOptions{.memstore_size = 256 << 10, .prefix_length = kPrefixLength}});
  Random random(2);
  for (int i = 0; i < 30'000; ++i)
    ASSERT_OK(db->Put(Key(2 * random.Below(kPrefixes)) + std::to_string(i), "v"));
  ASSERT_OK(db->WaitForIdle());
  uint64_t scans_that_read = 0;
  for (uint64_t i = 0; i < kPrefixes; ++i) {
    const uint64_t before = db.metric(Metric::kDataReads);
    ASSERT_TRUE(Scan(db->DefaultFamily(), KeyRange::Prefix(Key(2 * i + 1))).empty());
    scans_that_read += db.metric(Metric::kDataReads) > before ? 1U : 0U;
  }
  EXPECT_LE(scans_that_read, kPrefixes / 50);
  RecordProperty("scans_that_read_of_10000", std::to_string(scans_that_read));
}

TEST(PrefixFilterTest, AFileKeepsTheLengthThatItWasWrittenWith) {
  TestDb db({.family = FamilyOptions{.prefix_length = 2, .auto_compaction = false}});
  const Rows rows = {{"aa1", "1"},
                     {"b", "2"},
                     {"c\xFF"
                      "1",
                      "3"},
                     {"\xFF\xFF"
                      "1",
                      "4"}};
  PutAndFlush(db->DefaultFamily(), rows);
  for (const size_t length : {size_t{0}, size_t{1}, size_t{3}}) {
    db.options().family = FamilyOptions{.prefix_length = length, .auto_compaction = false};
    ASSERT_OK(db.Reopen());
    for (const std::string_view prefix : {"a", "aa", "aa1", "b", "c\xFF", "\xFF", "\xFF\xFF"}) {
      const KeyRange range = KeyRange::Prefix(prefix);
      EXPECT_TRUE(Holds(db->DefaultFamily(), Within(rows, range), {}, range)) << Show(prefix);
    }
    const uint64_t before = db.metric(Metric::kDataReads);
    EXPECT_TRUE(Scan(db->DefaultFamily(), KeyRange::Prefix("bb")).empty());
    EXPECT_EQ(db.metric(Metric::kDataReads), before);
  }
}

}  // namespace
}  // namespace tamis::test
