// Db::Transact: its retries, and the priority that ends them.

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/blocking.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

using namespace std::chrono_literals;

Status AddInTransaction(Transaction& transaction, const std::string& key, int by) {
  const Result<std::optional<std::string>> old = transaction.Get(key);
  if (old.ok()) transaction.Put(key, std::to_string(std::stoi(old->value_or("0")) + by));
  return old.status();
}

// Runs a transaction on "hot" that spoils its own first three tries, and so gets priority. From
// then on it calls `with_priority`.
Status TransactWithPriority(const Db& db, const std::function<void()>& with_priority) {
  int tries = 0;
  return db.Transact([&](Transaction& transaction) {
    Status status = AddInTransaction(transaction, "hot", 100);
    if (++tries <= 3) return db.Put("hot", "0");
    with_priority();
    return status;
  });
}

TEST(TransactTest, AnErrorOfTheFunctionIsReturnedAndWritesNothing) {
  TestDb db;
  int runs = 0;
  const auto fails = [&](Transaction& transaction) {
    ++runs;
    transaction.Put("key", "");
    return Status(StatusCode::kConflict, "my own");
  };
  EXPECT_ERROR(db->Transact(fails), StatusCode::kConflict, {"my own"});
  EXPECT_EQ(runs, 1);
  const auto commits = [](Transaction& transaction) {
    transaction.Put("key", "");
    std::ignore = transaction.Commit();
    return Status();
  };
  EXPECT_ERROR(db->Transact(commits), StatusCode::kInvalidArgument, {"commit"});
  EXPECT_ERROR(db->Transact(nullptr), StatusCode::kInvalidArgument);
  EXPECT_TRUE(Holds(db->DefaultFamily(), {}));
}

TEST(TransactTest, AFunctionThatConflictsWithItselfGetsTenTries) {
  TestDb db;
  int runs = 0;
  const auto work = [&](Transaction& transaction) {
    ++runs;
    Must(AddInTransaction(transaction, "key", 100));
    return db->Transact([](Transaction& inner) { return AddInTransaction(inner, "key", 1); });
  };
  EXPECT_ERROR(db->Transact(work), StatusCode::kConflict, {"key"});
  EXPECT_EQ(runs, 10);
  EXPECT_EQ(Must(db->Get("key")), "10");
}

TEST(TransactTest, PriorityHoldsBackOnlyTheWritesThatWouldConflict) {
  for (const bool sync : {false, true}) {
    TestDb db({}, Scheduling::kThreaded);
    std::optional<BackgroundCall> rival;
    ASSERT_OK(TransactWithPriority(*db, [&] {
      if (rival) return;
      EXPECT_OK(BackgroundCall([&] { return db->Put("cold", ""); }).Join());
      rival.emplace([&] { return db->Increment("hot", 1, {.sync = sync}).status(); })
          .AwaitBlocked();
      std::this_thread::sleep_for(20ms);
      EXPECT_FALSE(rival->returned());
    }));
    EXPECT_OK(rival->Join());
    EXPECT_EQ(Must(db->Get("hot")), "101");
    EXPECT_GT(db.metric(Metric::kStallMicros), 0U);
  }
}

TEST(TransactTest, AFunctionThatWaitsForAWriterItHoldsBackDoesNotDeadlock) {
  TestDb db({}, Scheduling::kThreaded);
  int runs = 0;
  EXPECT_OK(TransactWithPriority(*db, [&] {
    if (++runs == 1) Must(BackgroundCall([&] { return db->Put("hot", "5"); }).Join());
  }));
  EXPECT_EQ(runs, 2);
  EXPECT_EQ(Must(db->Get("hot")), "105");
}

TEST(TransactTest, AnExceptionOrACloseEndsThePriority) {
  TestDb db({}, Scheduling::kThreaded);
  EXPECT_THROW(std::ignore = TransactWithPriority(*db, [] { throw std::runtime_error("mine"); }),
               std::runtime_error);
  EXPECT_OK(BackgroundCall([&] { return db->Put("hot", "1"); }).Join());
  EXPECT_EQ(db.metric(Metric::kStallMicros), 0U);

  const auto close = [&] {
    BackgroundCall rival([&] { return db->Put("hot", "1"); });
    rival.AwaitBlocked();
    EXPECT_OK(db->Close());
    EXPECT_ERROR(rival.Join(), StatusCode::kClosed);
  };
  EXPECT_ERROR(TransactWithPriority(*db, close), StatusCode::kClosed);
}

// Each try reads a key that no earlier one has, and a writer changes it if it can.
TEST(TransactTest, AFunctionThatReadsOtherKeysEachTimeGetsThrough) {
  TestDb db({}, Scheduling::kThreaded);
  std::vector<std::jthread> rivals;
  uint64_t tries = 0;
  EXPECT_OK(db->Transact([&](Transaction& transaction) {
    const std::string key = Key(++tries);
    rivals.emplace_back([&db, key] { Must(db->Put(key, "1")); });
    for (int wait = 0; wait < 300 && !Must(db->Contains(key)); ++wait)
      std::this_thread::sleep_for(1ms);
    return AddInTransaction(transaction, key, 1);
  }));
  EXPECT_EQ(tries, 6U);
}

TEST(TransactTest, ALongAuditGetsThroughAStreamOfTransfers) {
  constexpr uint64_t kAccounts = 8;
  TestDb db({.family = TinyFamily()}, Scheduling::kThreaded);
  const Family audits = Must(db->OpenFamily("audits"));
  std::atomic<uint64_t> transfers = 0;
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (uint64_t seed = 0; seed < 4; ++seed) {
    threads.emplace_back([&, seed](const std::stop_token& stop) {
      for (Random random(seed); !stop.stop_requested(); ++transfers) {
        const auto transfer = [&, from = Key(random.Below(kAccounts)),
                               to = Key(random.Below(kAccounts))](Transaction& transaction) {
          Must(AddInTransaction(transaction, from, -7));
          return AddInTransaction(transaction, to, 7);
        };
        EXPECT_OK(db->Transact(transfer, {.sync = random.OneIn(50)}));
      }
    });
  }
  for (uint64_t audit = 0; audit < 3; ++audit) {
    while (transfers < 100 * (audit + 1)) std::this_thread::yield();
    EXPECT_OK(db->Transact([&](Transaction& transaction) {
      int total = 0;
      for (const Result<Entry>& row : transaction.NewIterator())
        total += std::stoi(std::string(Must(row).value));
      std::this_thread::sleep_for(20ms);
      transaction.Put(audits, Key(audit), std::to_string(total));
      return Status();
    }));
  }
  threads.clear();
  EXPECT_TRUE(Holds(audits, {{Key(0), "0"}, {Key(1), "0"}, {Key(2), "0"}}));
}

}  // namespace
}  // namespace tamis::test
