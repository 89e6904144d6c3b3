// Range-for, approximate sizes, progress and health.

#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <string>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

static_assert(std::ranges::input_range<Iterator>);

TEST(RangeForTest, GoesOnFromWhereTheIteratorStands) {
  TestDb db;
  for (const Result<Entry>& row : db->NewIterator()) ADD_FAILURE() << row.status().ToString();
  PutAll(db->DefaultFamily(), NumberedRows(10));
  Iterator iterator = db->NewIterator(KeyRange::Before(Key(8)));
  iterator.Seek(Key(5));
  Rows rows;
  for (const Result<Entry>& row : iterator) rows.emplace(row->key, row->value);
  EXPECT_EQ(rows, NumberedRows(3, 5));
}

TEST(RangeForTest, AnErrorIsTheLastElement) {
  TestDb db;
  PutAndFlush(db->DefaultFamily(), NumberedRows(1000));
  std::vector<StatusCode> codes;
  for (const Result<Entry>& row : db->NewIterator()) {
    codes.push_back(row.status().code());
    db.files().Fail(FileOp::kRead, ".sst", StatusCode::kIoError);
  }
  ASSERT_GT(codes.size(), 2);
  EXPECT_EQ(std::ranges::count(codes, StatusCode::kOk), codes.size() - 1);
  EXPECT_EQ(codes.back(), StatusCode::kIoError);

  ASSERT_OK(db->Close());
  codes.clear();
  for (const Result<Entry>& row : db->NewIterator()) codes.push_back(row.status().code());
  EXPECT_EQ(codes, std::vector{StatusCode::kClosed});
}

TEST(ApproximateSizeTest, IsNearTheTruthWithNoDataRead) {
  constexpr uint64_t kKeys = 60'000;
  TestDb db({.family = FamilyOptions{.file_size = 256 << 10, .auto_compaction = false}});
  const auto keys_in = [&](const KeyRange& range) {
    return static_cast<double>(Must(db->ApproximateSize(range)).keys);
  };
  EXPECT_EQ(keys_in({}), 0);
  for (uint64_t i = 0; i < kKeys; ++i) {
    ASSERT_OK(db->Put(Key(i * 1'000'003 % kKeys), Value(i)));
    if (i == 99) {
      EXPECT_EQ(keys_in({}), 100);
    }
  }
  for (const double tolerance : {0.15, 0.02}) {
    EXPECT_NEAR(keys_in({}) / kKeys, 1, tolerance);
    EXPECT_NEAR(keys_in(KeyRange::Between(Key(7000), Key(12'000))) / 5000, 1, tolerance);
    EXPECT_NEAR(keys_in(KeyRange::From(Key(20'000))) / 40'000, 1, tolerance);
    EXPECT_EQ(keys_in(KeyRange::Prefix("zz")), 0);
    ASSERT_OK(db->Flush());
  }
  EXPECT_EQ(Must(db->ApproximateSize()).bytes, db.metric(Metric::kFileBytes));
  const KeyRange quarter = KeyRange::Before(Key(kKeys / 4));
  EXPECT_NEAR(static_cast<double>(Must(db->ApproximateSize(quarter)).bytes) /
                  static_cast<double>(db.metric(Metric::kFileBytes)),
              0.25, 0.01);

  ASSERT_OK(db->DeleteRange(KeyRange::Between(Key(1000), Key(51'000))));
  EXPECT_NEAR(keys_in({}), 10'000, 200);
  for (uint64_t n = 0; n < 1000; ++n) ASSERT_OK(db->Delete(Key(n)));
  ASSERT_OK(db->Flush());
  EXPECT_NEAR(keys_in({}), 9000, 200);
  EXPECT_EQ(db.metric(Metric::kDataReads), 0);
}

TEST(ApproximateSizeTest, ASmallRangeWithKeysIsNeverEmptyAndSuchRangesAddUp) {
  constexpr uint64_t kKeys = 20'000;
  for (const bool decimal : {true, false}) {
    TestDb db({.family = ManualFamily()});
    Random random(1);
    Rows rows;
    for (uint64_t n = 0; n < kKeys; ++n) rows[decimal ? Key(n) : random.Bytes(12)] = Value(n);
    PutAndFlush(db->DefaultFamily(), rows);
    uint64_t total = 0;
    uint64_t far_off = 0;
    for (auto first = rows.begin(); first != rows.end(); std::advance(first, 10)) {
      const RangeSize ten = Must(
          db->ApproximateSize(KeyRange::Between(first->first, std::next(first, 9)->first + '\0')));
      ASSERT_GT(ten.keys, 0);
      ASSERT_GT(ten.bytes, 0);
      ASSERT_GT(Must(db->ApproximateSize(KeyRange::Prefix(first->first))).keys, 0);
      total += ten.keys;
      far_off += ten.keys < 4 || ten.keys > 25 ? 1 : 0;
    }
    EXPECT_NEAR(static_cast<double>(total) / kKeys, 1, 0.15);
    EXPECT_LT(far_off, kKeys / 10 / 20);
    EXPECT_EQ(db.metric(Metric::kDataReads), 0);
  }
}

TEST(ProgressTest, CompactReportsOnTheWayAndAtTheEnd) {
  TestDb db({.family = FamilyOptions{.file_size = 64 << 10, .auto_compaction = false}});
  std::vector<Progress> reports;
  const auto note = [&](const Progress& progress) { reports.push_back(progress); };
  ASSERT_OK(db->Compact({}, note));
  ASSERT_EQ(reports.size(), 1);
  FlushOverlappingRuns(db->DefaultFamily(), 2, 10'000);
  ASSERT_OK(db->Compact({}, note));
  ASSERT_GT(reports.size(), 5);
  EXPECT_TRUE(std::ranges::is_sorted(reports, {}, &Progress::done));
  EXPECT_LT(reports[1].done, 10'000);
  EXPECT_EQ(reports[1].total, 20'000);
  EXPECT_EQ(reports.back().done, 20'000);
}

TEST(HealthTest, ShowsAFailingFlushUntilOneSucceeds) {
  TestDb db({.family = TinyFamily()});
  EXPECT_OK(db->Health());
  db.files().Fail(FileOp::kCreate, ".sst", StatusCode::kNoSpace);
  PutAll(db->DefaultFamily(), NumberedRows(120));
  db.StayIdle();
  EXPECT_ERROR(db->Health(), StatusCode::kNoSpace, {".sst"});
  db.files().Intercept(nullptr);
  db.StayIdle();
  EXPECT_OK(db->Health());
  ASSERT_OK(db->Close());
  EXPECT_ERROR(db->Health(), StatusCode::kClosed);
}

TEST(HealthTest, ShowsDamageThatStopsMergesUntilItsRangeIsDeleted) {
  TestDb db({.family = ManualFamily()});
  FlushOverlappingRuns(db->DefaultFamily(), 3, 200);
  const std::string table = Must(db->ListFiles()).back().name;
  FolderImage image = db.Photograph();
  FlipBit(image[table], 100);
  db.options().family = FamilyOptions();
  ASSERT_OK(db.ReopenFrom(image));
  db.StayIdle();
  EXPECT_ERROR(db->Health(), StatusCode::kCorruption, {table});
  ASSERT_OK(db->Clear());
  ASSERT_OK(db->Flush());
  db.StayIdle();
  EXPECT_OK(db->Health());
}

}  // namespace
}  // namespace tamis::test
