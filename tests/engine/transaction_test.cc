// Db::Begin: what a transaction sees, what it conflicts with, and its limits.

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "tests/support/assertions.h"
#include "tests/support/blocking.h"
#include "tests/support/manual_clock.h"
#include "tests/support/model_cursor.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

using namespace std::chrono_literals;

Status LoadOneKey(const Db& db, std::string_view key) {
  BulkLoader loader = db.NewBulkLoader();
  Must(loader.Put(key, "loaded"));
  return loader.Finish();
}

TEST(TransactionTest, ReadsSeeItsOwnWritesAndAnIteratorThoseBeforeIt) {
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    Random random(seed);
    TestDb db({.family = ManualFamily()});
    Rows rows = NumberedRows(20, 0, 2);
    PutAndFlush(db->DefaultFamily(), rows);
    Transaction transaction = db->Begin();
    std::list<ModelCursor> cursors;
    for (uint64_t step = 0; step < 200; ++step) {
      const uint64_t number = random.Below(42);
      const std::string key = Key(number);
      const KeyRange range = random.OneIn(5)
                                 ? KeyRange::From(key)
                                 : KeyRange::Between(key, Key(number + random.Below(9)));
      if (random.OneIn(12)) {
        transaction.DeleteRange(range);
        std::erase_if(rows, [&](const auto& row) { return range.Contains(row.first); });
      } else if (random.OneIn(4)) {
        transaction.Delete(key);
        rows.erase(key);
      } else if (random.OneIn(8)) {
        cursors.emplace_back(transaction.NewIterator(range), Within(rows, range));
      } else {
        transaction.Put(key, rows[key] = Value(step));
      }
      const std::string sought = Key(random.Below(42));
      ASSERT_EQ(Must(transaction.Get(sought)), Find(rows, sought)) << "seed " << seed;
      for (ModelCursor& cursor : cursors) {
        cursor.Apply(random.OneOf({Move::kFirst, Move::kLast, Move::kSeek, Move::kSeekForPrev,
                                   Move::kNext, Move::kNext, Move::kPrev, Move::kPrev}),
                     sought);
        ASSERT_TRUE(cursor.Agrees()) << "seed " << seed;
      }
    }
    EXPECT_TRUE(Holds(db->DefaultFamily(), NumberedRows(20, 0, 2)));
    ASSERT_OK(transaction.Commit());
    ASSERT_OK(db.Crash());
    EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
  }
}

// The keys are "b", "d", "f" and "h". Each read is paired with the letters that it covers.
TEST(TransactionTest, ItConflictsWithEveryKindOfWriteToWhatItReadAndWithNoOther) {
  const std::map<std::string, std::function<void(Transaction&)>> reads = {
      {"d", [](Transaction& t) { Must(t.Get("d")); }},
      {"e", [](Transaction& t) { Must(t.Contains("e")); }},
      {"ah", [](Transaction& t) { Must(t.MultiGet(std::array<std::string_view, 2>{"a", "h"})); }},
      {"cdef", [](Transaction& t) { t.NewIterator(KeyRange::From("c")).Next(); }},
      {"hi", [](Transaction& t) { t.NewIterator().SeekToLast(); }},
      {"de", [](Transaction& t) { t.NewIterator().SeekForPrev("e"); }},
      {"g", [](Transaction& t) { t.NewIterator(KeyRange::Prefix("g")).SeekToLast(); }},
      {"i", [](Transaction& t) { t.NewIterator().Seek("i"); }},
      {"bcd",
       [](Transaction& t) {
         Iterator it = t.NewIterator();
         it.Seek("c");
         it.Prev();
       }},
      {"",
       [](Transaction& t) {
         t.Put("d", "own");
         Must(t.Get("d"));
         t.NewIterator();
       }},
  };
  const std::array<std::function<Status(const Db&, const std::string&)>, 4> writes = {
      [](const Db& db, const std::string& key) { return db.Put(key, "new"); },
      [](const Db& db, const std::string& key) { return db.Delete(key); },
      [](const Db& db, const std::string& key) {
        return db.DeleteRange(KeyRange::Between(key, key + '\0'));
      },
      LoadOneKey,
  };
  for (size_t kind = 0; kind < 2 * writes.size(); ++kind) {
    TestDb db({.family = ManualFamily()});
    const Family other = Must(db->OpenFamily("other"));
    for (const char letter : std::string("abcdefghi")) {
      ASSERT_OK(db->Clear());
      PutAll(db->DefaultFamily(), {{"b", ""}, {"d", ""}, {"f", ""}, {"h", ""}});
      std::map<std::string, Transaction> open;
      for (const auto& [covered, read] : reads) {
        Transaction& transaction = open.emplace(covered, db->Begin()).first->second;
        read(transaction);
        transaction.Put(other, "result", "");
      }
      ASSERT_OK(writes[kind / 2](*db, {letter}));
      if (kind % 2 == 1) Must(db->Compact());
      // The first commits last, since it writes to "d".
      for (auto entry = open.rbegin(); entry != open.rend(); ++entry) {
        const bool touched = entry->first.find(letter) != std::string::npos;
        ASSERT_EQ(entry->second.Commit().code(), touched ? StatusCode::kConflict : StatusCode::kOk)
            << "write " << kind << " to " << letter << " after a read of " << entry->first;
      }
    }
  }
}

TEST(TransactionTest, AnIteratorThatIsStillAliveCountsAndEndsWithTheCommit) {
  TestDb db;
  PutAll(db->DefaultFamily(), {{"a", ""}, {"c", ""}});
  Transaction transaction = db->Begin();
  Iterator it = transaction.NewIterator();
  it.Next();
  transaction.Put("z", "");
  ASSERT_OK(db->Put("b", ""));
  EXPECT_ERROR(transaction.Commit(), StatusCode::kConflict, {"\"b\""});
  it.SeekToFirst();
  EXPECT_FALSE(it.Valid());
  EXPECT_ERROR(it.status(), StatusCode::kClosed, {"ended"});
  EXPECT_EQ(db.metric(Metric::kConflicts), 1U);
}

TEST(TransactionTest, ClearAndADroppedFamilyConflict) {
  TestDb db;
  const Family other = Must(db->OpenFamily("other"));
  ASSERT_OK(other.Put("key", "value"));
  const auto begin = [&] {
    Transaction transaction = db->Begin();
    Must(transaction.Get(other, "key"));
    transaction.Put("copy", "");
    return transaction;
  };
  Transaction cleared = begin();
  ASSERT_OK(other.Clear());
  ASSERT_OK(other.Compact());
  EXPECT_ERROR(cleared.Commit(), StatusCode::kConflict, {"other"});

  Transaction reader = begin();
  Transaction writer = db->Begin();
  writer.Put(other, "key", "");
  ASSERT_OK(db->DropFamily("other"));
  EXPECT_ERROR(reader.Commit(), StatusCode::kConflict, {"dropped"});
  EXPECT_ERROR(writer.Commit(), StatusCode::kClosed);
  EXPECT_TRUE(Holds(db->DefaultFamily(), {}));
}

TEST(TransactionTest, TimeStandsStillForItButAnExpiryIsAConflict) {
  const auto clock = std::make_shared<ManualClock>();
  TestDb db({.clock = clock});
  ASSERT_OK(db->Put("lease", "ada", {.ttl = 10s}));
  Transaction reader = db->Begin();
  Transaction by_key = db->Begin();
  Transaction by_scan = db->Begin();
  Transaction unrelated = db->Begin();
  ASSERT_OK(db->Put("later", "", {.ttl = 10s}));
  clock->Move(1h);
  ASSERT_OK(db->Compact());
  db.StayIdle();

  EXPECT_EQ(Must(db->Get("lease")), std::nullopt);
  EXPECT_EQ(Must(reader.GetWithTtl("lease"))->ttl, 10s);
  EXPECT_OK(reader.Commit());
  EXPECT_EQ(Must(by_key.Get("lease")), "ada");
  EXPECT_EQ(by_scan.NewIterator(KeyRange::Prefix("lease")).value(), "ada");
  for (Transaction* transaction : {&by_key, &by_scan}) {
    transaction->Put("work", "");
    EXPECT_ERROR(transaction->Commit(), StatusCode::kConflict, {"lease", "expired"});
  }
  unrelated.Put("own", "", 5s);
  EXPECT_EQ(Must(unrelated.GetWithTtl("own"))->ttl, 5s);
  EXPECT_EQ(unrelated.NewIterator(KeyRange::Prefix("own")).ttl(), 5s);
  ASSERT_OK(unrelated.Commit());
  EXPECT_EQ(Must(db->GetWithTtl("own"))->ttl, 5s);

  ASSERT_OK(db->Compact());
  EXPECT_EQ(db.metric(Metric::kFileRows), 1U);
}

TEST(TransactionTest, AValueDoesNotExpireForItWhileAWriteThatFoundItLiveIsBeingSynced) {
  for (const bool by_increment : {false, true}) {
    const auto clock = std::make_shared<ManualClock>();
    TestDb db({.clock = clock}, Scheduling::kThreaded);
    ASSERT_OK(db->Put("lease", "1", {.ttl = 10s}));
    Gate sync;
    db.files().Intercept([&](const FileCall& call) {
      if (call.Is(FileOp::kSync, ".log")) sync.Pass();
      return Status();
    });
    const auto work = [by_increment](Transaction& transaction) {
      by_increment ? transaction.Increment("lease")
                   : transaction.Put("copy", *Must(transaction.Get("lease")));
      return Status();
    };
    BackgroundCall writer([&] { return db->Transact(work, {.sync = true}); });
    sync.AwaitArrival();
    clock->Move(1min);
    EXPECT_EQ(Must(db->Begin().Get("lease")), "1");
    sync.Open();
    EXPECT_OK(writer.Join());
    EXPECT_EQ(Must(db->Begin().Get("lease")), std::nullopt);
    db.files().Intercept(nullptr);
  }
}

TEST(TransactionTest, ItCommitsAfterAnyAmountOfOtherWritesAndHoldsNoMemoryForThem) {
  TestDb db({.memory_budget = 1 << 20, .family = FamilyOptions{.memstore_size = 64 << 10}});
  PutAll(db->DefaultFamily(), NumberedRows(100, 0, 100));
  Transaction transaction = db->Begin();
  for (uint64_t n = 0; n < 100; ++n) ASSERT_TRUE(Must(transaction.Contains(Key(100 * n))));
  EXPECT_FALSE(transaction.NewIterator(KeyRange::Between(Key(100) + "a", Key(101))).Valid());
  transaction.Put("result", "");
  for (uint64_t n = 0; n < 20'000; ++n) {
    if (n % 100 != 0) Must(db->Put(Key(n * 7919 % 10'000), Value(n, 200)));
  }
  ASSERT_OK(db->WaitForIdle());
  EXPECT_GT(db.metric(Metric::kCompactions), 2U);
  EXPECT_LT(db.metric(Metric::kMemoryBytes) - db.metric(Metric::kCachedPageBytes), 300'000U);
  EXPECT_OK(transaction.Commit());
}

// Each read of a table is followed by a flush, so that every check is outdated and must read again.
TEST(TransactionTest, NoCheckReadsAFileUnderTheCommitLock) {
  TestDb db({.family = FamilyOptions{.filter = FilterKind::kNone, .auto_compaction = false}},
            Scheduling::kThreaded);
  const auto flush_around = [&] { PutAndFlush(db->DefaultFamily(), {{"a", ""}, {"z", ""}}); };
  Transaction transaction = db->Begin();
  EXPECT_FALSE(Must(transaction.Contains("read")));
  transaction.Put("result", "");
  const std::array<std::function<Status()>, 3> writes = {
      [&] { return db->PutIfAbsent("absent", "").status(); },
      [&] { return db->Increment("counter", 1, {.sync = true}).status(); },
      [&] { return transaction.Commit(); }};
  for (const auto& write : writes) {
    flush_around();
    std::atomic<int> reads = 0;
    db.files().Intercept([&, self = std::this_thread::get_id()](const FileCall& call) {
      if (call.Is(FileOp::kRead, ".sst") && std::this_thread::get_id() == self && ++reads <= 4)
        std::thread(flush_around).join();  // Under the commit lock this would never end.
      return Status();
    });
    EXPECT_OK(write());
    EXPECT_GT(reads, 4);
    db.files().Intercept(nullptr);
  }
}

TEST(TransactionTest, ACheckThatIsAlwaysOutdatedPausesTheWriters) {
  TestDb db({.family = FamilyOptions{.filter = FilterKind::kNone, .auto_compaction = false}},
            Scheduling::kThreaded);
  const auto flush_around = [&] {
    Must(db->Put("a", ""));
    Must(db->Put("z", ""));
    return db->Flush();
  };
  Transaction transaction = db->Begin();
  EXPECT_FALSE(Must(transaction.Contains("read")));
  transaction.Put("result", "");
  ASSERT_OK(flush_around());
  std::list<BackgroundCall> calls;
  int reads = 0;
  db.files().Intercept([&, self = std::this_thread::get_id()](const FileCall& call) {
    if (!call.Is(FileOp::kRead, ".sst") || std::this_thread::get_id() != self) return Status();
    // A check reads an index and a page of each new table.
    if (++reads % 2 == 0 || (!calls.empty() && !calls.back().returned())) return Status();
    const BackgroundCall& writer = calls.emplace_back(flush_around);
    for (int wait = 0; wait < 500 && !writer.returned(); ++wait) std::this_thread::sleep_for(1ms);
    return Status();
  });
  EXPECT_OK(transaction.Commit());
  for (BackgroundCall& call : calls) EXPECT_OK(call.Join());
  db.files().Intercept(nullptr);
  EXPECT_EQ(calls.size(), 9U);
}

TEST(TransactionTest, ARefusedCallSpoilsIt) {
  TestDb db;
  TestDb other;
  const std::string long_key(kMaxKeySize + 1, 'k');
  const Snapshot snapshot = db->GetSnapshot();
  ASSERT_OK(db->Put("text", "ada"));
  const std::map<std::string_view, std::function<void(Transaction&)>> mistakes = {
      {"too large", [&](Transaction& t) { t.Put(long_key, ""); }},
      {"a key of", [&](Transaction& t) { EXPECT_FALSE(t.Get(long_key).ok()); }},
      {"ttl", [](Transaction& t) { t.Put("key", "", 0s); }},
      {"all keys", [](Transaction& t) { t.DeleteRange({}); }},
      {"another database", [&](Transaction& t) { t.Delete(other->DefaultFamily(), "key"); }},
      {"earlier open",
       [&](Transaction& t) { EXPECT_FALSE(t.NewIterator(other->DefaultFamily()).status().ok()); }},
      {"snapshot",
       [&](Transaction& t) { EXPECT_FALSE(t.Get("key", {.snapshot = &snapshot}).ok()); }},
      {"integer",
       [](Transaction& t) {
         t.Increment("text");
         EXPECT_FALSE(t.Get("text").ok());
       }},
  };
  for (const auto& [words, mistake] : mistakes) {
    Transaction transaction = db->Begin();
    transaction.Put("before", "");
    mistake(transaction);
    transaction.Put("after", "");
    EXPECT_ERROR(transaction.status(), StatusCode::kInvalidArgument, {words});
    EXPECT_ERROR(transaction.Get("before"), StatusCode::kInvalidArgument, {words});
    EXPECT_ERROR(transaction.Commit(), StatusCode::kInvalidArgument, {words});
  }
  EXPECT_TRUE(Holds(db->DefaultFamily(), {{"text", "ada"}}));
}

TEST(TransactionTest, OnlyDifferentKeysCountTowardsTheLimitOnReads) {
  TestDb db;
  const uint64_t fitting = kMaxTransactionReadSize / (kMaxKeySize + 64);
  std::string key(kMaxKeySize, 'k');
  Transaction transaction = db->Begin();
  transaction.Put("result", "");
  for (uint64_t n = 0; n < fitting + 1000; ++n) ASSERT_OK(transaction.Get(key));
  uint64_t count = 0;
  while (transaction.Get(key.replace(0, Key(count).size(), Key(count))).ok())
    ASSERT_LT(++count, 2 * fitting);
  EXPECT_GE(count, fitting - 1);
  EXPECT_ERROR(transaction.Commit(), StatusCode::kInvalidArgument, {"reads", "256 MiB"});
  EXPECT_TRUE(Holds(db->DefaultFamily(), {}));
}

TEST(TransactionTest, AfterItsEndOrTheDatabasesItAnswersClosed) {
  TestDb db;
  Transaction transaction = db->Begin();
  transaction.Put("key", "1");
  ASSERT_OK(transaction.Commit());
  transaction.Put("key", "2");
  EXPECT_ERROR(transaction.Get("key"), StatusCode::kClosed, {"ended"});
  EXPECT_ERROR(transaction.Commit(), StatusCode::kClosed, {"ended"});

  transaction = db->Begin();
  transaction.Put("key", "3");
  Transaction moved = std::move(transaction);
  // NOLINTNEXTLINE(bugprone-use-after-move): this is what is tested
  EXPECT_ERROR(transaction.Commit(), StatusCode::kClosed, {"moved"});
  Iterator it = moved.NewIterator();
  EXPECT_EQ(it.value(), "3");

  db.options().read_only = true;
  ASSERT_OK(db.Reopen());
  EXPECT_FALSE(it.Valid());
  EXPECT_ERROR(moved.Get("key"), StatusCode::kClosed);
  EXPECT_ERROR(moved.Commit(), StatusCode::kClosed);

  transaction = db->Begin();
  EXPECT_EQ(Must(transaction.Get("key")), "1");
  EXPECT_OK(transaction.Commit({.sync = true}));
  transaction = db->Begin();
  transaction.Delete("key");
  EXPECT_ERROR(transaction.Commit(), StatusCode::kReadOnly);
}

}  // namespace
}  // namespace tamis::test
