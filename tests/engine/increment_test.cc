// Increment, and the sharing of syncs by the writes to one key.

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/blocking.h"
#include "tests/support/manual_clock.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

using namespace std::chrono_literals;

TEST(IncrementTest, ItStoresTheSumAsDecimalText) {
  TestDb db;
  EXPECT_EQ(Must(db->Increment("n")), 1);
  EXPECT_EQ(Must(db->Increment("n", -13)), -12);
  ASSERT_OK(db->Flush());
  EXPECT_EQ(Must(db->Increment("n", 12)), 0);
  EXPECT_EQ(Must(db->Increment("n", INT64_MIN)), INT64_MIN);
  ASSERT_OK(db.Crash());
  EXPECT_EQ(Must(db->Get("n")), "-9223372036854775808");
  EXPECT_EQ(Must(db->Increment("n", INT64_MAX)), -1);
}

TEST(IncrementTest, AnythingButAnIntegerOrASumThatFitsChangesNothing) {
  TestDb db;
  for (const char* text :
       {"", "ada", "+1", " 1", "1 ", "1\n", "01", "-0", "-", "1.0", "9223372036854775808"}) {
    ASSERT_OK(db->Put("n", text));
    EXPECT_ERROR(db->Increment("n"), StatusCode::kInvalidArgument, {"\"n\"", "integer"}) << text;
    EXPECT_EQ(Must(db->Get("n")), text);
  }
  ASSERT_OK(db->Put("n", "9223372036854775807"));
  WriteBatch batch;
  batch.Put("other", "");
  batch.Increment("n");
  EXPECT_ERROR(db->Write(batch), StatusCode::kInvalidArgument, {"64 bits"});
  EXPECT_TRUE(Holds(db->DefaultFamily(), {{"n", "9223372036854775807"}}));
}

TEST(IncrementTest, ATtlAppliesOnlyWhenTheKeyIsCreated) {
  const auto clock = std::make_shared<ManualClock>();
  TestDb db({.clock = clock});
  EXPECT_EQ(Must(db->Increment("hits", 1, {.ttl = 60s})), 1);
  clock->Move(45s);
  EXPECT_EQ(Must(db->Increment("hits", 1, {.ttl = 60s})), 2);
  EXPECT_EQ(Must(db->Increment("hits")), 3);
  EXPECT_EQ(Must(db->GetWithTtl("hits"))->ttl, 15s);
  clock->Move(15s);
  EXPECT_EQ(Must(db->Increment("hits")), 1);
  EXPECT_EQ(Must(db->Increment("hits", 1, {.ttl = 60s})), 2);
  EXPECT_EQ(Must(db->GetWithTtl("hits"))->ttl, std::nullopt);
}

// Each reading of this clock is a second later than the last.
class RushingClock final : public Clock {
 public:
  std::chrono::system_clock::time_point Now() override {
    return std::chrono::sys_days(std::chrono::year{2031} / 1 / 1) +
           std::chrono::seconds(++readings_);
  }

 private:
  std::atomic<int64_t> readings_ = 0;
};

TEST(IncrementTest, CountersThatExpireDuringABatchAreReadOnlyOnce) {
  constexpr uint64_t kCounters = 200;
  TestDb db({.clock = std::make_shared<RushingClock>()});
  WriteBatch fill;
  WriteBatch batch;
  for (uint64_t n = 0; n < kCounters; ++n) {
    fill.Put(Key(n), "5", 100s * (n + 1));
    batch.Increment(Key(n));
  }
  ASSERT_OK(db->Write(fill));
  batch.Put("own", "5", 10s);
  batch.Increment("own");
  ASSERT_OK(db->Write(batch));
  EXPECT_EQ(db.metric(Metric::kLookups), kCounters + 1);
  EXPECT_EQ(Must(db->Get(Key(0))), "1");
  EXPECT_EQ(Must(db->Get(Key(kCounters - 1))), "6");
  EXPECT_EQ(Must(db->Get("own")), std::nullopt);
}

TEST(IncrementTest, InABatchItSeesTheEarlierOperations) {
  TestDb db;
  const Family other = Must(db->OpenFamily("other"));
  PutAndFlush(db->DefaultFamily(), {{"a", "text"}, {"b", "5"}, {"c", "5"}, {"d", "5"}});
  WriteBatch batch;
  batch.Put("a", "10");
  batch.Delete("b");
  batch.Increment("c", 100);
  batch.DeleteRange(KeyRange::Prefix("c"));
  batch.DeleteAll(other);
  for (const char* key : {"a", "b", "c", "d", "d"}) batch.Increment(key);
  batch.Increment(other, "d", 3);
  ASSERT_OK(db->Write(batch));
  EXPECT_TRUE(Holds(db->DefaultFamily(), {{"a", "11"}, {"b", "1"}, {"c", "1"}, {"d", "7"}}));
  ASSERT_OK(db->Write(batch));
  EXPECT_EQ(Must(db->Get("d")), "9");
  EXPECT_EQ(Must(other.Get("d")), "3");
}

TEST(IncrementTest, InATransactionItIsAReadOnlyIfTheSumIsRead) {
  TestDb db;
  ASSERT_OK(db->Put("n", "5"));
  Transaction blind = db->Begin();
  Transaction by_key = db->Begin();
  Transaction by_scan = db->Begin();
  for (Transaction* transaction : {&blind, &by_key, &by_scan}) transaction->Increment("n", 10);
  EXPECT_FALSE(Must(blind.Contains("other")));
  EXPECT_EQ(Must(by_key.Get("n")), "15");
  EXPECT_EQ(by_scan.NewIterator().value(), "15");
  EXPECT_EQ(Must(db->Increment("n")), 6);
  EXPECT_ERROR(by_key.Commit(), StatusCode::kConflict);
  EXPECT_ERROR(by_scan.Commit(), StatusCode::kConflict);
  EXPECT_OK(blind.Commit());
  EXPECT_EQ(Must(db->Get("n")), "16");
}

TEST(IncrementTest, ThreadsEachGetADifferentSum) {
  constexpr size_t kEach = 500;
  TestDb db({.family = TinyFamily()}, Scheduling::kThreaded);
  std::vector<std::atomic<bool>> given(4 * kEach + 1);
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&] {
        for (size_t n = 0; n < kEach; ++n) {
          const int64_t sum = Must(db->Increment("n", 1, {.sync = n % 8 == 0}));
          EXPECT_FALSE(given.at(static_cast<size_t>(sum)).exchange(true)) << sum;
        }
      });
    }
  }
  EXPECT_EQ(Must(db->Get("n")), std::to_string(4 * kEach));
}

// Synced writes to the key "n" queue behind one whose sync is held, and so form one group.
class HotKeyTest : public testing::Test {
 protected:
  std::string RunGroup(const Status& sync_outcome) {
    Must(db_->Put("n", "0"));
    Gate first_sync;
    std::atomic<int> syncs = 0;
    db_.files().Intercept([&](const FileCall& call) {
      if (!call.Is(FileOp::kSync, ".log")) return Status();
      first_sync.Pass();
      return ++syncs == 2 ? sync_outcome : Status();
    });
    std::list<BackgroundCall> calls;
    calls.emplace_back([&] { return db_->Put("first", "", kSync); });
    first_sync.AwaitArrival();
    const std::vector<std::function<Status()>> group = {
        [&] { return db_->Increment("n", 1, kSync).status(); },
        [&] { return db_->Increment("n", 10, kSync).status(); },
        [&] { return Commit(/*reads=*/false); },
        [&] { return Commit(/*reads=*/true); },
        [&] { return PutIfZero(); },
        [&] { return db_->Increment("n", 1000, kSync).status(); }};
    for (const auto& write : group) calls.emplace_back(write).AwaitBlocked();
    first_sync.Open();
    std::string outcomes;
    for (BackgroundCall& call : calls)
      outcomes += std::string(StatusCodeName(call.Join().code())) + ",";
    db_.files().Intercept(nullptr);
    return outcomes;
  }

  TestDb db_{{}, Scheduling::kThreaded};

 private:
  static constexpr WriteOptions kSync{.sync = true};

  Status Commit(bool reads) {
    Transaction transaction = db_->Begin();
    if (reads) Must(transaction.Get("n"));
    transaction.Increment("n", 100);
    return transaction.Commit(kSync);
  }
  Status PutIfZero() {
    WriteBatch batch;
    batch.Expect("n", "0");
    batch.Put("n", "-1");
    return db_->Write(batch, kSync);
  }
};

TEST_F(HotKeyTest, WritesThatDependOnEachOtherShareOneSync) {
  EXPECT_EQ(RunGroup({}), "ok,ok,ok,ok,conflict,conflict,ok,");
  EXPECT_EQ(db_.metric(Metric::kLogSyncs), 2U);
  EXPECT_EQ(Must(db_->Get("n")), "1111");
}

TEST_F(HotKeyTest, IfThatSyncFailsSoDoAllThatDependedOnIt) {
  EXPECT_EQ(RunGroup({StatusCode::kIoError, "injected"}),
            "ok,I/O error,I/O error,I/O error,I/O error,I/O error,I/O error,");
  EXPECT_EQ(Must(db_->Increment("n")), 1);
  ASSERT_OK(db_.Reopen());
  EXPECT_EQ(Must(db_->Get("n")), "1");
}

}  // namespace
}  // namespace tamis::test
