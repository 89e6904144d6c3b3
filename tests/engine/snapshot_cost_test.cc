// A snapshot that is held must not make other work slow.

#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/manual_clock.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t kQueueSteps = 6000;
// Without gaps, a step would pass half of kQueueSteps deletes on average.
constexpr uint64_t kMostPassed = 40 * kQueueSteps;

TEST(SnapshotCostTest, AQueueThatIsFilledAndEmptiedStaysFlatAndIsNotMerged) {
  TestDb db;
  const Snapshot snapshot = db->GetSnapshot();
  for (uint64_t n = 0; n < kQueueSteps; ++n) {
    ASSERT_OK(db->Put(Key(n), "job"));
    ASSERT_EQ(db->NewIterator().key(), Key(n));
    ASSERT_OK(db->Delete(Key(n)));
    ASSERT_FALSE(db->NewIterator().Valid());
    if (n % 2000 == 1999) Must(db->Flush());
  }
  EXPECT_LT(db.metric(Metric::kDeletesSkipped), kMostPassed);
  EXPECT_EQ(db.metric(Metric::kCompactions), 0U);
}

TEST(SnapshotCostTest, DrainingAQueueFromEitherEndStaysFlat) {
  for (const bool forward : {true, false}) {
    for (const bool by_range : {false, true}) {
      TestDb db;
      const Rows rows = NumberedRows(kQueueSteps);
      PutAndFlush(db->DefaultFamily(), rows);
      std::optional<Snapshot> snapshot = db->GetSnapshot();
      for (uint64_t n = 0; n < kQueueSteps; ++n) {
        ASSERT_OK(db->Transact([&](Transaction& transaction) {
          Iterator it = transaction.NewIterator();
          if (!forward) it.SeekToLast();
          EXPECT_EQ(it.key(), Key(forward ? n : kQueueSteps - 1 - n));
          by_range ? transaction.DeleteRange(KeyRange::Prefix(it.key()))
                   : transaction.Delete(it.key());
          return it.status();
        }));
      }
      EXPECT_LT(db.metric(Metric::kDeletesSkipped), kMostPassed) << forward << by_range;
      EXPECT_TRUE(Holds(db->DefaultFamily(), rows, {.snapshot = &*snapshot}));
      snapshot.reset();
      ASSERT_OK(db->WaitForIdle());
      EXPECT_EQ(db.metric(Metric::kFileRows), 0U);
    }
  }
}

TEST(SnapshotCostTest, ScansAreNotGivenMergesThatCannotFreeAnything) {
  TestDb db;
  PutAndFlush(db->DefaultFamily(), NumberedRows(2000));
  const Snapshot before = db->GetSnapshot();
  for (uint64_t n = 0; n < 2000; ++n) Must(db->Delete(Key(n)));
  ASSERT_OK(db->Compact());
  const uint64_t merges = db.metric(Metric::kCompactions);
  Iterator it = db->NewIterator();  // It was made before any gap was known, so it uses none.
  for (int scan = 0; scan < 200; ++scan) it.SeekToFirst();
  db.StayIdle();
  EXPECT_EQ(db.metric(Metric::kDeletesSkipped), 200U * 2000);
  EXPECT_EQ(db.metric(Metric::kCompactions), merges);
}

TEST(SnapshotCostTest, AGapEndsWithItsSnapshot) {
  TestDb db;
  std::optional<Snapshot> snapshot = db->GetSnapshot();
  for (uint64_t n = 0; n < 100; ++n) Must(db->Delete(Key(n)));
  for (int scan = 0; scan < 3; ++scan) EXPECT_FALSE(db->NewIterator().Valid());
  EXPECT_EQ(db.metric(Metric::kDeletesSkipped), 200U);
  snapshot.reset();
  PutAndFlush(db->DefaultFamily(), {{Key(50), "back"}});
  EXPECT_TRUE(Holds(db->DefaultFamily(), {{Key(50), "back"}}));
}

TEST(SnapshotCostTest, GapsNeverChangeWhatAScanFinds) {
  struct Held {
    Transaction transaction;
    Rows rows;
  };
  for (uint64_t seed = 1; seed <= 8; ++seed) {
    Random random(seed);
    const auto clock = std::make_shared<ManualClock>();
    TestDb db({.family = FamilyOptions{.memstore_size = 32 << 10}, .clock = clock},
              Scheduling::kStepped, seed);
    Rows rows = NumberedRows(300);
    PutAll(db->DefaultFamily(), rows);
    std::list<Held> held;
    for (uint64_t step = 0; step < 400; ++step) {
      const uint64_t first = random.Below(300);
      const std::string key = Key(first);
      if (step == 0 || random.OneIn(20)) held.push_back({db->Begin(), rows});
      if (held.size() > 4) held.erase(random.Position(held));
      if (random.OneIn(6)) {
        const bool expire = random.OneIn(3);
        for (uint64_t n = first, end = n + random.Below(90); n < end; ++n) {
          Must(expire ? db->Put(Key(n), "", {.ttl = 1s}) : db->Delete(Key(n)));
          expire ? void(rows[Key(n)] = "") : void(rows.erase(Key(n)));
        }
        if (expire) held.push_back({db->Begin(), rows});
        clock->Move(1s);
        std::erase_if(rows, [](const auto& row) { return row.second.empty(); });
      } else if (random.OneIn(30)) {
        BulkLoader loader = db->NewBulkLoader();
        Must(loader.Put(key, rows[key] = Value(step)));
        Must(loader.Finish());
      } else if (random.OneIn(2)) {
        Must(db->Put(key, rows[key] = Value(step)));
      } else if (const auto row = rows.lower_bound(key); row != rows.end()) {
        Must(db->Delete(row->first));
        rows.erase(row);
      }
      if (random.OneIn(15))
        Must(random.OneIn(4) ? db->Compact(KeyRange::Prefix(key)) : db->Flush());
      const KeyRange range =
          random.OneIn(2) ? KeyRange() : KeyRange::Between(key, Key(first + 100));
      ASSERT_TRUE(Holds(db->DefaultFamily(), Within(rows, range), {}, range))
          << seed << ' ' << step;
      Held& old = *random.Position(held);
      Rows found;
      for (const Result<Entry>& row : old.transaction.NewIterator(range))
        found.emplace(Must(row).key, Must(row).value);
      ASSERT_EQ(found, Within(old.rows, range)) << seed << ' ' << step;
    }
  }
}

TEST(SnapshotCostTest, EachOfManySnapshotsSeesItsOwnRangeDeletes) {
  TestDb db({.family = ManualFamily()});
  Random random(1);
  Rows rows = NumberedRows(400);
  PutAndFlush(db->DefaultFamily(), rows);
  std::vector<std::pair<Snapshot, Rows>> moments;
  for (uint64_t n = 0; n < 150; ++n) {
    const uint64_t first = random.Below(400);
    const KeyRange range = KeyRange::Between(Key(first), Key(first + 1 + random.Below(12)));
    ASSERT_OK(db->DeleteRange(range));
    std::erase_if(rows, [&](const auto& row) { return range.Contains(row.first); });
    ASSERT_OK(db->Put(Key(first), rows[Key(first)] = Value(n)));
    moments.emplace_back(db->GetSnapshot(), rows);
  }
  for (const bool merged : {false, true}) {
    ASSERT_OK(merged ? db->Compact() : db->Flush());
    for (const auto& [snapshot, seen] : moments)
      ASSERT_TRUE(Holds(db->DefaultFamily(), seen, {.snapshot = &snapshot}));
  }
}

TEST(SnapshotCostTest, EachOfManySnapshotsFindsItsOwnVersionOfAKey) {
  TestDb db;
  std::vector<Snapshot> snapshots = {db->GetSnapshot()};
  for (int64_t n = 1; n <= 3000; ++n) {
    ASSERT_EQ(Must(db->Increment("key")), n);
    snapshots.push_back(db->GetSnapshot());
  }
  EXPECT_TRUE(Holds(db->DefaultFamily(), {}, {.snapshot = snapshots.data()}));
  for (size_t n = 1; n < snapshots.size(); ++n)
    ASSERT_TRUE(
        Holds(db->DefaultFamily(), {{"key", std::to_string(n)}}, {.snapshot = &snapshots[n]}));
  ASSERT_OK(db->Flush());
  EXPECT_EQ(db.metric(Metric::kFileRows), 3000U);
}

}  // namespace
}  // namespace tamis::test
