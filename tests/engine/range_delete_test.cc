#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/sanitizers.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

Rows Without(Rows rows, const KeyRange& range) {
  std::erase_if(rows, [&](const auto& row) { return range.Contains(row.first); });
  return rows;
}

TEST(RangeDeleteTest, AllKeysAreRefusedAndAnEmptyRangeDeletesNothing) {
  TestDb db;
  ASSERT_OK(db->Put("a", "1"));
  for (const KeyRange& all : {KeyRange(), KeyRange::Prefix(""), KeyRange::From("")}) {
    EXPECT_ERROR(db->DeleteRange(all), StatusCode::kInvalidArgument, {"Clear()"});
    WriteBatch batch;
    batch.DeleteRange(all);
    EXPECT_ERROR(db->Write(batch), StatusCode::kInvalidArgument);
  }
  const std::string too_long(kMaxKeySize + 1, 'z');
  EXPECT_ERROR(db->DeleteRange(KeyRange::Before(too_long)), StatusCode::kInvalidArgument,
               {"65537"});
  EXPECT_ERROR(db->DeleteRange(KeyRange::From(too_long)), StatusCode::kInvalidArgument, {"65537"});
  ASSERT_OK(db->DeleteRange(KeyRange::Between("z", "a")));
  ASSERT_OK(db->DeleteRange(KeyRange::Before("")));
  ASSERT_OK(db.Crash());
  EXPECT_TRUE(Holds(db->DefaultFamily(), {{"a", "1"}}));
}

TEST(RangeDeleteTest, ReachesTheEmptyKeyAndTheLargestOne) {
  const std::string largest(kMaxKeySize, '\xff');
  for (const bool flush : {false, true}) {
    TestDb db({.family = ManualFamily()});
    PutAndFlush(db->DefaultFamily(),
                {{"", ""}, {std::string(1, '\0'), "0"}, {"m", "m"}, {largest, "z"}});
    ASSERT_OK(db->DeleteRange(KeyRange::Before(std::string(1, '\0'))));
    ASSERT_OK(db->DeleteRange(KeyRange::Prefix("\xff")));
    if (flush) Must(db->Flush());
    ASSERT_OK(db.Crash());
    EXPECT_TRUE(Holds(db->DefaultFamily(), {{std::string(1, '\0'), "0"}, {"m", "m"}}));
    EXPECT_FALSE(Must(db->Contains("")));
    EXPECT_FALSE(Must(db->Contains(largest)));
  }
}

TEST(RangeDeleteTest, AloneInItsMemstoreOrFileItIsSeenByEveryCall) {
  TestDb db({.family = FamilyOptions{.prefix_length = Key(0).size(), .auto_compaction = false}});
  const Rows rows = NumberedRows(100);
  const KeyRange range = KeyRange::Between(Key(10), Key(90));
  PutAndFlush(db->DefaultFamily(), rows);
  const Snapshot before = db->GetSnapshot();
  ASSERT_OK(db->DeleteRange(range));
  const std::string key = Key(50);
  for (const char* place : {"memstore", "file"}) {
    SCOPED_TRACE(place);
    EXPECT_TRUE(Holds(db->DefaultFamily(), Without(rows, range)));
    EXPECT_TRUE(Holds(db->DefaultFamily(), {}, {}, KeyRange::Prefix(key)));
    EXPECT_TRUE(Holds(db->DefaultFamily(), rows, {.snapshot = &before}));
    EXPECT_FALSE(Must(db->Get(key)));
    EXPECT_FALSE(Must(db->GetWithTtl(key)));
    EXPECT_FALSE(Must(db->MayContain(key)));
    EXPECT_FALSE(Must(db->MultiGet(std::vector<std::string_view>{key})).front());
    EXPECT_EQ(std::ranges::count(Must(db->Explain(key)).steps, ReadStep::Outcome::kRangeDeleted,
                                 &ReadStep::outcome),
              1);
    WriteBatch absent;
    absent.Expect(key, std::nullopt);
    EXPECT_OK(db->Write(absent));
    ASSERT_OK(db->Flush());
  }
  const FileInfo file = Must(db->ListFiles()).front();
  EXPECT_EQ(file.rows, 0);
  EXPECT_EQ(file.range_deletes, 1);
}

TEST(RangeDeleteTest, CoveredFilesGoUnreadOnceNoSnapshotSeesThem) {
  TestDb db({.family = FamilyOptions{.file_size = 16 << 10}});
  PutAndFlush(db->DefaultFamily(), NumberedRows(20'000));
  const uint64_t files = db.metric(Metric::kFiles);
  ASSERT_GT(files, 30);
  std::optional<Snapshot> snapshot = db->GetSnapshot();
  const uint64_t logged = db.metric(Metric::kLogBytes);
  ASSERT_OK(db->Clear());
  EXPECT_LT(db.metric(Metric::kLogBytes) - logged, 32);
  db.StayIdle();
  EXPECT_TRUE(Holds(db->DefaultFamily(), NumberedRows(20'000), {.snapshot = &*snapshot}));

  db.files().ResetCounts();
  EXPECT_TRUE(Holds(db->DefaultFamily(), {}, {}, KeyRange::From(Key(5))));
  snapshot.reset();
  db.StayIdle();
  EXPECT_EQ(db.metric(Metric::kFiles), 0);
  EXPECT_GE(db.metric(Metric::kFilesDropped), files);
  EXPECT_EQ(db.metric(Metric::kCompactionBytesRead), 0);
  EXPECT_LT(db.FolderBytes(), 32 << 10);
}

TEST(RangeDeleteTest, SpaceReturnsWhileWritesGoOnAndFromPartlyCoveredFiles) {
  TestDb db({.family = FamilyOptions{.memstore_size = 256 << 10}});
  PutAll(db->DefaultFamily(), NumberedRows(30'000));
  ASSERT_OK(db->Compact());
  ASSERT_EQ(db.metric(Metric::kFiles), 1);
  const uint64_t before = db.metric(Metric::kFileBytes);
  ASSERT_OK(db->DeleteRange(KeyRange::Between(Key(100), Key(29'900))));
  for (int tick = 0; tick < 50; ++tick) {
    ASSERT_OK(db->Put("tick", "tock"));
    db.executor().Sleep(std::chrono::milliseconds(100));
  }
  EXPECT_LT(db.metric(Metric::kFileBytes), before / 50);
  EXPECT_EQ(Scan(db->DefaultFamily()).size(), 201);
}

TEST(RangeDeleteTest, AScanLeapsTheGapInTablesAndInTheMemstore) {
  TestDb db({.family = ManualFamily()});
  Rows rows = FlushOverlappingRuns(db->DefaultFamily(), 3, 10'000);
  rows.merge(NumberedRows(30'000, 1, 2));
  PutAll(db->DefaultFamily(), NumberedRows(30'000, 1, 2));
  const KeyRange range = KeyRange::Between(Key(5), Key(59'995));
  ASSERT_OK(db->DeleteRange(range));
  ASSERT_OK(db->Put(Key(30'000), "later"));
  rows = Without(std::move(rows), range);
  rows[Key(30'000)] = "later";
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
  EXPECT_LT(db.metric(Metric::kDataReads), 40);
  EXPECT_EQ(db.metric(Metric::kDeletesSkipped), 0);
}

TEST(RangeDeleteTest, ANewWriteInsideSurvivesNarrowCompactionsInAnyOrder) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed);
    TestDb db({.family = FamilyOptions{
                   .block_size = 256, .file_size = 1 << 10, .auto_compaction = false}});
    const Rows old = FlushOverlappingRuns(db->DefaultFamily(), 2, 300);
    const std::optional<Snapshot> snapshot =
        seed % 2 == 0 ? std::optional(db->GetSnapshot()) : std::nullopt;
    const KeyRange range = KeyRange::Between(Key(101), Key(1100));
    ASSERT_OK(db->DeleteRange(range));
    Rows rows = Without(old, range);
    for (int round = 0; round < 12; ++round) {
      const std::string key = Key(random.Below(1200));
      ASSERT_OK(db->Put(key, rows[key] = "new"));
      const uint64_t first = random.Below(1200);
      ASSERT_OK(db->Compact(KeyRange::Between(Key(first), Key(first + 10))));
      ASSERT_TRUE(Holds(db->DefaultFamily(), rows));
      ASSERT_TRUE(!snapshot || Holds(db->DefaultFamily(), old, {.snapshot = &*snapshot}));
    }
  }
}

// Quadratic work would not end within the test's time limit, nor quadratic fragments fit the
// bounds.
TEST(RangeDeleteTest, ManyThatStartAtTheFirstKeyStayLinear) {
  constexpr uint64_t kCount = kSanitized ? 10'000 : 100'000;
  constexpr size_t kBudget = 32 << 20;
  for (const bool growing : {true, false}) {
    TestDb db({.memory_budget = kBudget, .family = ManualFamily()});
    PutAndFlush(db->DefaultFamily(),
                {{Key(0), "first"}, {Key(kCount / 2), "middle"}, {Key(kCount), "last"}});
    std::vector<Snapshot> snapshots;
    for (uint64_t i = 0; i < kCount; ++i) {
      if (i % (kCount / 100) == 0) snapshots.push_back(db->GetSnapshot());
      ASSERT_OK(db->DeleteRange(KeyRange::Before(Key(growing ? i + 1 : kCount - i))));
      ASSERT_EQ(Must(db->Contains(Key(kCount / 2))), growing && i < kCount / 2);
      if (i % 1000 == 0) {
        ASSERT_LE(db.metric(Metric::kMemoryBytes), kBudget);
      }
    }
    const FolderImage killed = db.Photograph();
    ASSERT_OK(db->Flush());
    EXPECT_LT(db.metric(Metric::kFileBytes), 50 * kCount);
    EXPECT_EQ(Must(db->Get(Key(0), {.snapshot = &snapshots.front()})), "first");
    EXPECT_EQ(Scan(db->DefaultFamily(), {}, {.snapshot = &snapshots[10]}).size(), growing ? 2 : 1);
    snapshots.clear();
    ASSERT_OK(db.ReopenFrom(killed));
    EXPECT_TRUE(Holds(db->DefaultFamily(), {{Key(kCount), "last"}}));
    ASSERT_OK(db->Compact());
    EXPECT_LT(db.metric(Metric::kFileBytes), 1000);
  }
}

}  // namespace
}  // namespace tamis::test
