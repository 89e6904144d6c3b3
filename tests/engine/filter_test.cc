// Filters reject as often as they should, and never change an answer.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/model_cursor.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

struct KeyShape {
  std::string name;
  std::function<std::string(uint64_t)> make;
};

std::string LittleEndian(uint64_t number) {
  std::string key;
  for (int shift = 0; shift < 64; shift += 8) key += static_cast<char>(number >> shift);
  return key;
}

std::string BigEndian(uint64_t number) {
  std::string key = LittleEndian(number);
  std::ranges::reverse(key);
  return key;
}

std::string Decimal(uint64_t number) { return std::to_string(number); }

std::string LongPrefix(uint64_t number) { return std::string(250, '/') + Decimal(number); }

void PrintTo(const KeyShape& shape, std::ostream* out) { *out << shape.name; }

class FalsePositiveTest : public testing::TestWithParam<KeyShape> {};

// A Bloom filter of one cache line a key gives 0.97% in theory. The counts put the bound several
// standard deviations above that.
TEST_P(FalsePositiveTest, BloomChunksOfTenBitsAKeyStayNearOnePercent) {
  constexpr uint64_t kStored = 70'000;
  constexpr uint64_t kStride = 7;
  const auto& make = GetParam().make;
  TestDb db({.family = FamilyOptions{.filter = FilterKind::kBloom, .bits_per_key = 10}});
  for (uint64_t i = 0; i < kStored; ++i) Must(db->Put(make(i * kStride), ""));
  ASSERT_OK(db->Compact());
  ASSERT_EQ(db.metric(Metric::kRuns), 1);
  EXPECT_LE(db.metric(Metric::kFilterBytes) * 8, kStored * 102 / 10);

  for (uint64_t number = 0; number < kStored * kStride; ++number) {
    if (number % kStride != 0) {
      ASSERT_FALSE(Must(db->Contains(make(number)))) << number;
    }
  }
  const uint64_t probes = db.metric(Metric::kFilterProbes);
  const uint64_t false_positives = db.metric(Metric::kFilterFalsePositives);
  EXPECT_GT(probes, kStored * (kStride - 1) * 99 / 100);
  const double percent = 100 * static_cast<double>(false_positives) / static_cast<double>(probes);
  EXPECT_LE(percent, 1.05);
  // No Bloom filter of this size does better, so less would mean that some go uncounted.
  EXPECT_GE(percent, 0.8);
  RecordProperty("percent", std::to_string(percent));
}

INSTANTIATE_TEST_SUITE_P(Keys, FalsePositiveTest,
                         testing::Values(KeyShape{"BigEndian", BigEndian},
                                         KeyShape{"LittleEndian", LittleEndian},
                                         KeyShape{"Decimal", Decimal},
                                         KeyShape{"LongPrefix", LongPrefix}),
                         testing::PrintToStringParamName());

TEST(FilterTest, SparesFiftyTimesTheReadsOfAbsentKeys) {
  const auto reads_with = [](FilterKind filter) {
    TestDb db({.family = FamilyOptions{.filter = filter, .auto_compaction = false}});
    FlushOverlappingRuns(db->DefaultFamily(), 12, 500);
    for (uint64_t number = 1; number < 12'000; number += 4) {
      EXPECT_FALSE(Must(db->Contains(Key(number))));
    }
    return db.metric(Metric::kDataReads);
  };
  EXPECT_GT(reads_with(FilterKind::kNone), 50 * reads_with(FilterKind::kAuto));
}

TEST(FilterTest, GroupsOfKeysAreWholeWhereverChunksEnd) {
  const auto prefix = [](uint64_t group) { return Key(group) + '/'; };
  Rows rows;
  for (uint64_t size = 1; size <= 200; size += size < 20 ? 1 : 9) {
    rows[Key(2 * size)] = "shorter than the prefix";
    for (uint64_t i = 0; i < size; ++i) rows[prefix(2 * size) + Key(2 * i)] = Value(i, 10);
  }
  for (const FilterKind filter : {FilterKind::kBloom, FilterKind::kNone}) {
    TestDb db({.family = FamilyOptions{.block_size = 64, .filter = filter}});
    PutAndFlush(db->DefaultFamily(), rows);
    if (filter == FilterKind::kBloom) {
      ASSERT_GT(Must(db->ListFiles()).at(0).filter_chunks, 4);
    }
    for (uint64_t group = 0; group <= 402; ++group) {
      const KeyRange range = KeyRange::Prefix(prefix(group));
      ASSERT_TRUE(Holds(db->DefaultFamily(), Within(rows, range), {}, range)) << group;
      ModelCursor cursor(db->NewIterator(range), Within(rows, range));
      for (const std::string& tail : {std::string(), Key(1), Key(group / 2), std::string("\xff")}) {
        for (const Move move : {Move::kSeek, Move::kPrev, Move::kSeekForPrev, Move::kNext}) {
          cursor.Apply(move, prefix(group) + tail);
          ASSERT_TRUE(cursor.Agrees()) << group << ' ' << Show(tail);
        }
      }
    }
  }
}

TEST(FilterTest, AllVersionsOfAKeyAnswerToOneProbe) {
  TestDb db({.family = FamilyOptions{.block_size = 64, .file_size = 1 << 10}});
  std::vector<Snapshot> snapshots;
  PutAll(db->DefaultFamily(), {{"a", "before"}, {"z", "after"}});
  // More blocks than a chunk usually has, and more bytes than a table.
  for (uint64_t version = 0; version < 300; ++version) {
    ASSERT_OK(db->Put("key", Value(version, 70)));
    snapshots.push_back(db->GetSnapshot());
  }
  ASSERT_OK(db->Compact());
  for (uint64_t version = 0; version < snapshots.size(); ++version) {
    ASSERT_EQ(Must(db->Get("key", {.snapshot = &snapshots[version]})), Value(version, 70));
  }
  EXPECT_EQ(db.metric(Metric::kFilterProbes), snapshots.size());
}

TEST(FilterTest, ExtremeKeysAloneInTheirTablesAreFound) {
  const std::string zero(1, '\0');
  const Rows rows = {{"", ""}, {zero, ""}, {zero + zero, "x"}, {"\xff", ""}, {"\xff\xff", "y"}};
  TestDb db({.family = ManualFamily()});
  for (const auto& row : rows) PutAndFlush(db->DefaultFamily(), {row});
  ASSERT_OK(db.Reopen());
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));

  Rows left = rows;
  for (const auto& [key, value] : rows) {
    ASSERT_OK(db->Delete(key));
    ASSERT_OK(db->Flush());
    left.erase(key);
    EXPECT_FALSE(Must(db->Contains(key))) << Show(key);
    EXPECT_TRUE(Holds(db->DefaultFamily(), left));
  }
}

TEST(FilterTest, TablesKeepTheirOwnFiltersUnderNewOptions) {
  const std::vector<FamilyOptions> choices = {
      {.filter = FilterKind::kBloom, .bits_per_key = 20, .auto_compaction = false},
      {.block_size = 64,
       .filter = FilterKind::kAuto,
       .bits_per_key = 7.5,
       .auto_compaction = false},
      {.filter = FilterKind::kBloom, .bits_per_key = 64, .auto_compaction = false},
      {.compression = Compression::kNone, .filter = FilterKind::kNone, .auto_compaction = false},
  };
  TestDb db;
  Rows all;
  for (uint64_t i = 0; i < choices.size(); ++i) {
    Rows rows = NumberedRows(400, 2 * i, 2 * choices.size());
    PutAndFlush(Must(db->OpenFamily(kDefaultFamilyName, choices[i])), rows);
    all.merge(rows);
  }
  for (const FamilyOptions& choice : choices) {
    db.options().family = choice;
    ASSERT_OK(db.Reopen());
    constexpr uint64_t kLookups = 1000;
    for (uint64_t i = 0; i < kLookups; ++i) ASSERT_FALSE(Must(db->Contains(Key(11 + 2 * i))));
    EXPECT_EQ(db.metric(Metric::kFilterProbes), 3 * kLookups);
    EXPECT_GT(db.metric(Metric::kFilterRejections), 3 * kLookups * 95 / 100);
    EXPECT_TRUE(Holds(db->DefaultFamily(), all));
  }
  ASSERT_OK(db->Compact());
  EXPECT_EQ(db.metric(Metric::kFilterBytes), 0);
}

}  // namespace
}  // namespace tamis::test
