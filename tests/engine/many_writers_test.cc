// Very many families or threads share the database fairly.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <list>
#include <string>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/blocking.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

// The memstores all grow in step, so none is large when the budget runs out.
TEST(ManyWritersTest, NoPutWaitsForMoreThanAFewFlushesHoweverManyFamiliesThereAre) {
  constexpr uint64_t kFamilies = 120;
  constexpr uint64_t kRounds = 50;
  constexpr size_t kBudget = size_t{1} << 20;
  TestDb db({.memory_budget = kBudget});
  std::vector<Family> families;
  families.reserve(kFamilies);
  for (uint64_t n = 0; n < kFamilies; ++n) families.push_back(Must(db->OpenFamily(Key(n))));
  uint64_t tables = 0;
  uint64_t commits = 0;
  db.files().Intercept([&](const FileCall& call) {
    tables += call.Is(FileOp::kCreate, ".sst") ? 1U : 0U;
    commits += call.Is(FileOp::kCreate, ".log") ? 1U : 0U;
    return Status();
  });
  uint64_t most_tables = 0;
  for (uint64_t n = 0; n < kRounds * kFamilies; ++n) {
    const uint64_t before = tables;
    ASSERT_OK(families[n % kFamilies].Put(Key(n), Value(n, 100)));
    most_tables = std::max(most_tables, tables - before);
    if (n % 100 == 0) {
      ASSERT_LT(db.metric(Metric::kMemstoreBytes), kBudget * 4 / 5);
    }
  }
  db.files().Intercept(nullptr);
  EXPECT_GT(tables, 4 * commits);
  EXPECT_LE(most_tables, 40U);
  ASSERT_OK(db.Crash());
  for (uint64_t n = 0; n < kFamilies; ++n)
    ASSERT_EQ(Scan(Must(db->FindFamily(Key(n)))).size(), kRounds);
}

TEST(ManyWritersTest, BatchesToManyFamiliesOverrunTheBudgetByOneBatchAtMost) {
  constexpr size_t kBudget = size_t{1} << 20;
  TestDb db({.memory_budget = kBudget});
  WriteBatch batch;
  for (uint64_t n = 0; n < 200; ++n) batch.Put(Must(db->OpenFamily(Key(n))), "key", Value(n, 1000));
  ASSERT_OK(db->Write(batch));
  const uint64_t one_batch = db.metric(Metric::kMemstoreBytes);
  for (int round = 0; round < 10; ++round) {
    ASSERT_OK(db->Write(batch));
    ASSERT_LE(db.metric(Metric::kMemstoreBytes), kBudget / 4 * 3 + one_batch);
  }
}

TEST(ManyWritersTest, WritersThatWaitForTheCommitLockGetItInOrder) {
  TestDb db({}, Scheduling::kThreaded);
  Gate sync;
  db.files().Intercept([&](const FileCall& call) {
    if (call.Is(FileOp::kSync, ".log")) sync.Pass();
    return Status();
  });
  std::list<BackgroundCall> calls;
  calls.emplace_back([&] { return db->Put("first", "", {.sync = true}); });
  sync.AwaitArrival();
  for (int64_t place = 1; place <= 30; ++place) {
    const auto take_a_number = [&db, place] {
      EXPECT_EQ(Must(db->Increment("number")), place);
      return Status();
    };
    calls.emplace_back(take_a_number).AwaitBlocked();
  }
  sync.Open();
  for (BackgroundCall& call : calls) EXPECT_OK(call.Join());
  db.files().Intercept(nullptr);
}

}  // namespace
}  // namespace tamis::test
