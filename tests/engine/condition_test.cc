// PutIfAbsent and WriteBatch::Expect.

#include <gtest/gtest.h>

#include <atomic>
#include <list>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/blocking.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

TEST(ConditionTest, FiltersAnswerForNewKeysAndAFalsePositiveRefusesNone) {
  constexpr uint64_t kKeys = 4000;
  for (const double bits : {1.0, 30.0}) {
    TestDb db({.family = FamilyOptions{.bits_per_key = bits, .auto_compaction = false}});
    FlushOverlappingRuns(db->DefaultFamily(), 4, kKeys / 4);
    for (uint64_t n = 0; n < kKeys; ++n)
      ASSERT_TRUE(Must(db->PutIfAbsent(Key(2 * n + 1), "new"))) << n;
    const uint64_t false_positives = db.metric(Metric::kFilterFalsePositives);
    EXPECT_EQ(db.metric(Metric::kDataReads), false_positives);
    EXPECT_TRUE(bits > 1 ? false_positives == 0 : false_positives > kKeys) << false_positives;

    for (uint64_t n = 0; n < 2 * kKeys; ++n)
      ASSERT_FALSE(Must(db->PutIfAbsent(Key(n), "late"))) << n;
    EXPECT_EQ(db.metric(Metric::kConflicts), 2 * kKeys);
    EXPECT_EQ(Must(db->Get(Key(1))), "new");
  }
}

TEST(ConditionTest, AConflictWritesNothingAndNamesTheCondition) {
  TestDb db;
  const Family index = Must(db->OpenFamily("index"));
  ASSERT_OK(db->Put("empty", ""));
  const uint64_t logged = db.metric(Metric::kLogBytes);
  const auto write = [&](std::string_view key, std::optional<std::string_view> value) {
    WriteBatch batch;
    batch.Put(index, "mine", "1");
    batch.Expect(index, "mine", std::nullopt);
    batch.Expect(key, value);
    return db->Write(batch);
  };
  EXPECT_ERROR(write("empty", std::nullopt), StatusCode::kConflict,
               {"condition 2", "default", "is present"});
  EXPECT_ERROR(write("empty", "x"), StatusCode::kConflict, {"another value"});
  EXPECT_ERROR(write("none", ""), StatusCode::kConflict, {"is absent"});
  EXPECT_EQ(db.metric(Metric::kLogBytes), logged);
  EXPECT_OK(write("empty", ""));
  EXPECT_ERROR(write("empty", ""), StatusCode::kConflict, {"condition 1", "index"});
}

TEST(ConditionTest, AProgramLearnsWhichConditionFailed) {
  TestDb db;
  const Family index = Must(db->OpenFamily("index"));
  ASSERT_OK(index.Put("taken", "1"));
  WriteBatch batch;
  batch.Put("key", "value");
  batch.Expect("taken", std::nullopt);
  batch.Expect(index, "taken", std::nullopt);
  const Status status = db->Write(batch);
  ASSERT_NE(status.conflict(), nullptr);
  EXPECT_EQ(status.conflict()->condition, 1U);
  EXPECT_EQ(status.conflict()->family, "index");
  EXPECT_EQ(status.conflict()->key, "taken");
  EXPECT_EQ(Status().conflict(), nullptr);
  EXPECT_EQ(db->Put(std::string(kMaxKeySize + 1, 'k'), "").conflict(), nullptr);
}

TEST(ConditionTest, AnUnreadableKeyIsAnErrorAndNotAFreeKey) {
  TestDb db;
  PutAndFlush(db->DefaultFamily(), NumberedRows(10));
  db.files().Fail(FileOp::kRead, ".sst", StatusCode::kIoError);
  EXPECT_ERROR(db->PutIfAbsent(Key(3), "thief"), StatusCode::kIoError);
  db.files().Intercept(nullptr);
  EXPECT_EQ(Must(db->Get(Key(3))), Value(3));
}

TEST(ConditionTest, OfThreadsThatRaceForAKeyExactlyOneWins) {
  constexpr size_t kKeys = 600;
  TestDb db({.family = TinyFamily()}, Scheduling::kThreaded);
  std::vector<std::atomic<int>> winners(kKeys);
  {
    std::vector<std::jthread> threads;
    threads.reserve(6);
    for (int thread = 1; thread <= 6; ++thread) {
      threads.emplace_back([&, thread] {
        for (size_t n = 0; n < kKeys; ++n) {
          const bool sync = n % 16 == 0 && thread > 1;
          if (Must(db->PutIfAbsent(Key(n), std::to_string(thread), {.sync = sync}))) {
            EXPECT_EQ(winners[n].exchange(thread), 0) << n;
          }
        }
      });
    }
  }
  for (size_t n = 0; n < kKeys; ++n) ASSERT_EQ(Must(db->Get(Key(n))), std::to_string(winners[n]));
}

TEST(ConditionTest, ACounterAndItsIndexStayConsistentWithoutLocks) {
  constexpr uint64_t kEach = 150;
  TestDb db({.family = TinyFamily()}, Scheduling::kThreaded);
  const Family index = Must(db->OpenFamily("index"));
  const auto increment = [&](bool sync) {
    const std::optional<std::string> old = Must(db->Get("counter"));
    const uint64_t count = old ? std::stoull(*old) : 0;
    WriteBatch batch;
    batch.Expect("counter", old);
    batch.Put("counter", std::to_string(count + 1));
    batch.Delete(index, Key(count));
    batch.Put(index, Key(count + 1), "");
    const Status status = db->Write(batch, {.sync = sync});
    if (status.code() != StatusCode::kConflict) Must(status);
    return status.ok();
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&] {
        for (uint64_t done = 0; done < kEach;) done += increment(done % 8 == 0) ? 1U : 0U;
      });
    }
  }
  EXPECT_EQ(Must(db->Get("counter")), std::to_string(4 * kEach));
  EXPECT_TRUE(Holds(index, {{Key(4 * kEach), ""}}));
}

// They all pass the check before the lock, and then queue behind a held sync.
TEST(ConditionTest, SyncedWritesAreJudgedAgainstThoseAheadInTheirGroup) {
  TestDb db({}, Scheduling::kThreaded);
  ASSERT_OK(db->Put("old", "1"));
  Gate sync;
  db.files().Intercept([&](const FileCall& call) {
    if (call.Is(FileOp::kSync, ".log")) sync.Pass();
    return Status();
  });
  std::list<BackgroundCall> calls;
  const auto queue = [&](const std::string& key, const std::optional<std::string>& expected,
                         bool clears = false) {
    WriteBatch batch;
    batch.Expect(key, expected);
    clears ? batch.DeleteRange(KeyRange::Prefix("o"))
           : batch.Put(key, std::to_string(calls.size()));
    calls.emplace_back([&db, batch] { return db->Write(batch, {.sync = true}); }).AwaitBlocked();
  };
  queue("first", std::nullopt);
  sync.AwaitArrival();
  queue("a", std::nullopt);
  queue("b", std::nullopt);
  queue("a", std::nullopt);
  queue("c", std::nullopt, /*clears=*/true);
  queue("old", "1");
  sync.Open();
  std::string outcomes;
  for (BackgroundCall& call : calls)
    outcomes += std::string(StatusCodeName(call.Join().code())) + " ";
  EXPECT_EQ(outcomes, "ok ok ok conflict ok conflict ");
  EXPECT_TRUE(Holds(db->DefaultFamily(), {{"first", "0"}, {"a", "1"}, {"b", "2"}}));
  EXPECT_EQ(db.metric(Metric::kLogSyncs), 2);
}

}  // namespace
}  // namespace tamis::test
