// Compaction keeps the tree small, and never brings old data back.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <list>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/files.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

std::vector<std::string> LiveTables(const Db& db) {
  std::vector<std::string> names;
  for (const FileInfo& file : Must(db.ListFiles())) names.push_back(file.name);
  std::ranges::sort(names);
  return names;
}

// No step is given to the background here, so only back-pressure keeps the runs few.
TEST(CompactionTest, BoundsTheNumberOfRuns) {
  TestDb db({.family = FamilyOptions{.memstore_size = 8 << 10}});
  Random random(1);
  Rows rows;
  uint64_t most_runs = 0;
  for (uint64_t i = 0; db.metric(Metric::kFlushes) < 300; ++i) {
    const std::string key = Key(random.Below(1'000'000));
    ASSERT_OK(db->Put(key, rows[key] = Value(i, 200)));
    most_runs = std::max(most_runs, db.metric(Metric::kRuns));
  }
  EXPECT_LE(most_runs, 40);
  EXPECT_GT(db.metric(Metric::kStallMicros), 0);
  ASSERT_OK(db->WaitForIdle());
  EXPECT_LE(db.metric(Metric::kRuns), 10);
  EXPECT_LE(db.metric(Metric::kBytesCompacted), 10 * db.metric(Metric::kBytesFlushed));
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
  RecordProperty("most_runs", std::to_string(most_runs));
  RecordProperty("settled_runs", std::to_string(db.metric(Metric::kRuns)));
}

TEST(CompactionTest, WhenOffLeavesRunsAloneAndStallsNoWrite) {
  TestDb db({.family = ManualFamily()});
  FlushOverlappingRuns(db->DefaultFamily(), 100, 5);
  ASSERT_OK(db->WaitForIdle());
  EXPECT_EQ(db.metric(Metric::kRuns), 100);
  EXPECT_EQ(db.metric(Metric::kStallMicros), 0);

  ASSERT_OK(db->OpenFamily(kDefaultFamilyName, FamilyOptions{}));
  ASSERT_OK(db->WaitForIdle());
  EXPECT_LE(db.metric(Metric::kRuns), 10);
}

TEST(CompactionTest, NeverRewritesAnOrderedLoad) {
  constexpr uint64_t kRows = 20'000;
  for (const bool ascending : {true, false}) {
    TestDb db({.family = FamilyOptions{.memstore_size = 256 << 10, .file_size = 128 << 10}});
    for (uint64_t i = 0; i < kRows; ++i) {
      ASSERT_OK(db->Put(Key(ascending ? i : kRows - i), Value(i, 400)));
    }
    ASSERT_OK(db->WaitForIdle());
    EXPECT_GT(db.metric(Metric::kFlushes), 25);
    EXPECT_EQ(db.metric(Metric::kBytesCompacted), 0) << ascending;
    EXPECT_LE(db.metric(Metric::kRuns), 4) << ascending;
    EXPECT_EQ(Scan(db->DefaultFamily()).size(), kRows);
  }
}

TEST(CompactionTest, KeepsOnlyWhatASnapshotNeeds) {
  TestDb db({.family = ManualFamily()});
  const Rows rows = NumberedRows(100);
  PutAndFlush(db->DefaultFamily(), rows);
  PutAndFlush(db->DefaultFamily(), rows);
  {
    const Snapshot snapshot = db->GetSnapshot();
    for (const auto& [key, value] : rows) ASSERT_OK(db->Put(key, "never seen"));
    for (const auto& [key, value] : rows) ASSERT_OK(db->Delete(key));
    ASSERT_OK(db->Compact());
    EXPECT_EQ(db.metric(Metric::kFileRows), 2 * rows.size());
    EXPECT_TRUE(Holds(db->DefaultFamily(), rows, {.snapshot = &snapshot}));
  }
  ASSERT_OK(db->Compact());
  ASSERT_OK(db->WaitForIdle());
  EXPECT_EQ(NamesEndingIn(db.path(), ".sst").size(), 0);
}

TEST(CompactionTest, OfARangeLeavesTheOtherTables) {
  TestDb db({.family = FamilyOptions{.block_size = 256, .file_size = 2 << 10}});
  const Rows rows = NumberedRows(2000);
  PutAndFlush(db->DefaultFamily(), rows);
  const std::vector<FileInfo> before = Must(db->ListFiles());
  ASSERT_GT(before.size(), 10);
  const KeyRange range = KeyRange::Between(Key(900), Key(1100));
  ASSERT_OK(db->Compact(range));
  const std::vector<std::string> after = LiveTables(*db);
  for (const FileInfo& file : before) {
    const bool outside = file.largest_key < Key(900) || file.smallest_key >= Key(1100);
    EXPECT_EQ(std::ranges::binary_search(after, file.name), outside) << file.name;
  }
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
}

TEST(CompactionTest, DeletesItsInputsOnceNoIteratorPinsThem) {
  TestDb db({.max_open_files = 1, .family = ManualFamily()});
  const Rows rows = FlushOverlappingRuns(db->DefaultFamily(), 5, 100);
  {
    Iterator it = db->NewIterator();
    ASSERT_OK(db->Compact());
    ASSERT_OK(db->WaitForIdle());
    EXPECT_EQ(NamesEndingIn(db.path(), ".sst").size(), 6);
    size_t count = 0;
    for (; it.Valid(); it.Next()) ++count;
    EXPECT_EQ(count, rows.size());
  }
  ASSERT_OK(db->WaitForIdle());
  EXPECT_EQ(NamesEndingIn(db.path(), ".sst"), LiveTables(*db));
}

TEST(OldDataTest, StaysHiddenWhenEachValueFillsATable) {
  TestDb db({.family = TinyFamily()});
  Random random(2);
  Rows rows;
  std::list<std::pair<Snapshot, Rows>> snapshots;
  for (int step = 0; step < 400; ++step) {
    const std::string key = Key(random.Below(20));
    if (random.OneIn(3)) {
      rows.erase(key);
      ASSERT_OK(db->Delete(key));
    } else {
      ASSERT_OK(db->Put(key, rows[key] = random.Bytes(TinyFamily().file_size - random.Below(400))));
    }
    if (random.OneIn(10)) snapshots.emplace_back(db->GetSnapshot(), rows);
    if (snapshots.size() > 5) snapshots.erase(random.Position(snapshots));
    if (!random.OneIn(5)) continue;
    const uint64_t first = random.Below(20);
    ASSERT_OK(db->Compact(KeyRange::Between(Key(first), Key(first + 1 + random.Below(2)))));
    ASSERT_TRUE(Holds(db->DefaultFamily(), rows)) << step;
    for (const auto& [snapshot, then] : snapshots) {
      ASSERT_TRUE(Holds(db->DefaultFamily(), then, {.snapshot = &snapshot})) << step;
    }
  }
}

TEST(OldDataTest, StaysDeletedAsTheTreeShrinksAndGrows) {
  constexpr uint64_t kKeys = 3000;
  TestDb db({.family = TinyFamily()});
  Random random(3);
  Rows rows;
  for (uint64_t round = 0; round < 3; ++round) {
    for (uint64_t i = 0; i < kKeys; ++i) {
      const std::string key = Key(random.Below(kKeys));
      ASSERT_OK(db->Put(key, rows[key] = Value(round * kKeys + i)));
      db.executor().Step();
    }
    while (rows.size() > 100) {
      const auto row = rows.lower_bound(Key(random.Below(kKeys)));
      ASSERT_OK(db->Delete(rows.extract(row == rows.end() ? rows.begin() : row).key()));
      if (!random.OneIn(300)) continue;
      const uint64_t first = random.Below(kKeys);
      ASSERT_OK(db->Compact(KeyRange::Between(Key(first), Key(first + 100))));
    }
    ASSERT_OK(db.Reopen());
    ASSERT_TRUE(Holds(db->DefaultFamily(), rows)) << round;
    ASSERT_OK(db->WaitForIdle());
    ASSERT_TRUE(Holds(db->DefaultFamily(), rows)) << round;
  }
}

TEST(OldDataTest, OfADroppedFamilyDoesNotReachItsSuccessor) {
  TestDb db({.family = TinyFamily()});
  Rows busy_rows;
  for (uint64_t round = 0; round < 4; ++round) {
    Family quiet = Must(db->OpenFamily("quiet"));
    Rows quiet_rows;
    for (uint64_t i = 0; i < 1000; ++i) {
      const uint64_t number = round * 1000 + i;
      ASSERT_OK(db->Put(Key(i), busy_rows[Key(i)] = Value(number)));
      if (i % 70 == 0) {
        ASSERT_OK(quiet.Put(Key(number), quiet_rows[Key(number)] = Value(number)));
      }
      if (i != 900) continue;
      ASSERT_OK(db->DropFamily("quiet"));
      quiet = Must(db->OpenFamily("quiet"));
      quiet_rows.clear();
    }
    ASSERT_OK(round % 2 == 0 ? db.Crash() : db.Reopen());
    EXPECT_TRUE(Holds(db->DefaultFamily(), busy_rows));
    EXPECT_TRUE(Holds(Must(db->FindFamily("quiet")), quiet_rows));
  }
}

}  // namespace
}  // namespace tamis::test
