// Real threads. Where an order matters, a gate in the file system forces it.

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <latch>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/blocking.h"
#include "tests/support/files.h"
#include "tests/support/ledger.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

// Repeats `step` on a thread of its own until `stop`, and at least once.
BackgroundCall Repeat(const std::atomic<bool>& stop, std::function<void()> step) {
  return BackgroundCall([&stop, step = std::move(step)] {
    do {
      step();
    } while (!stop && !testing::Test::HasFailure());
    return Status();
  });
}

void JoinAll(std::vector<BackgroundCall>& calls) {
  for (BackgroundCall& call : calls) EXPECT_OK(call.Join());
}

TEST(ConcurrencyTest, SyncedWritesThatWaitTogetherShareASync) {
  constexpr uint64_t kWriters = 16;
  Gate sync;
  TestDb db({}, Scheduling::kThreaded);
  ASSERT_OK(db->Put("earlier", "readable"));
  ASSERT_OK(db->WaitForIdle());
  db.files().ResetCounts();
  db.files().Intercept([&](const FileCall& call) {
    if (call.Is(FileOp::kSync, ".log")) sync.Pass();
    return Status();
  });
  std::vector<BackgroundCall> writers;
  for (uint64_t i = 0; i < kWriters; ++i) {
    writers.emplace_back([&db, i] { return db->Put(Key(i), Value(i), {.sync = true}); });
    sync.AwaitArrival();
    writers.back().AwaitBlocked();
  }
  EXPECT_TRUE(std::ranges::none_of(writers, &BackgroundCall::returned));
  EXPECT_EQ(Must(db->Get("earlier")), "readable");
  sync.Open();
  JoinAll(writers);

  // The first sync began before the others had written, so it cannot serve them.
  EXPECT_GE(db.files().calls(FileOp::kSync, ".log"), 2);
  EXPECT_LE(db.files().calls(FileOp::kSync, ".log"), 3);
  RecordProperty("syncs", std::to_string(db.files().calls(FileOp::kSync, ".log")));
  ASSERT_OK(db.Crash());
  EXPECT_TRUE(Holds(db->DefaultFamily(), NumberedRows(kWriters), {}, KeyRange::From(Key(0))));
}

TEST(ConcurrencyTest, AFlushCompletesWhileACompactionIsBlocked) {
  Gate input;
  TestDb db({.family = ManualFamily()}, Scheduling::kThreaded);
  Rows rows = FlushOverlappingRuns(db->DefaultFamily(), 4, 100);
  const std::string table = Must(db->ListFiles()).back().name;
  db.files().Intercept([&](const FileCall& call) {
    if (call.Is(FileOp::kRead, table)) input.Pass();
    return Status();
  });
  BackgroundCall compaction([&] { return db->Compact(); });
  input.AwaitArrival();
  for (uint64_t i = 0; i < 3; ++i) {
    EXPECT_OK(db->Put(Key(2 * i), rows[Key(2 * i)] = "newer than the compaction"));
    EXPECT_OK(db->Flush());
  }
  EXPECT_EQ(db.metric(Metric::kRuns), 7);
  EXPECT_FALSE(compaction.returned());
  input.Open();
  EXPECT_OK(compaction.Join());
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
}

TEST(ConcurrencyTest, WritesOfManyThreadsAllLand) {
  constexpr uint64_t kThreads = 6;
  constexpr uint64_t kEntries = 3000;
  TestDb db({.family = TinyFamily()}, Scheduling::kThreaded);
  std::vector<BackgroundCall> writers;
  writers.reserve(kThreads);
  for (uint64_t thread = 0; thread < kThreads; ++thread) {
    writers.emplace_back([&db, thread] {
      for (uint64_t number = thread; number < kEntries; number += kThreads) {
        Must(WriteEntry(*db, number, {.sync = number % 7 == 0}));
        EXPECT_TRUE(Must(db->Contains(Key(number)))) << number;
      }
      return Status();
    });
  }
  JoinAll(writers);
  EXPECT_EQ(ReadEntries(*db), FirstEntries(kEntries));
  ASSERT_OK(db.Crash());
  EXPECT_EQ(ReadEntries(*db), FirstEntries(kEntries));
}

// The tests below use the plain file system, because the locks of the watched one would order the
// threads and hide races from the thread sanitizer.

TEST(ConcurrencyTest, NoReaderSeesHalfOfABatch) {
  TestDb db({.family = TinyFamily(), .file_system = FileSystem::Default()}, Scheduling::kThreaded);
  const Family other = Must(db->OpenFamily("other", TinyFamily()));
  const auto write = [&](uint64_t count) {
    WriteBatch batch;
    batch.Put("a", Key(count));
    batch.Put(other, "m", Key(count));
    batch.Put("z", Key(count));
    return db->Write(batch);
  };
  ASSERT_OK(write(0));

  std::atomic<bool> stop = false;
  std::atomic<uint64_t> written = 0;
  std::atomic<uint64_t> snapshots = 0;
  std::vector<BackgroundCall> threads;
  threads.push_back(Repeat(stop, [&] { EXPECT_OK(other.Flush()); }));
  threads.push_back(Repeat(stop, [&] { EXPECT_OK(db->Compact()); }));
  threads.push_back(Repeat(stop, [&] {
    const std::string least = Key(written);
    const std::string first = Must(db->Get("a")).value_or("");
    EXPECT_GE(first, least);
    EXPECT_GE(Must(db->Get("z")).value_or(""), first);
    const Rows rows = Scan(db->DefaultFamily());
    EXPECT_EQ(rows.at("a"), rows.at("z"));
  }));
  threads.push_back(Repeat(stop, [&] {
    ++snapshots;
    const Snapshot snapshot = db->GetSnapshot();
    const ReadOptions then{.snapshot = &snapshot};
    const std::string count = Must(db->Get("a", then)).value_or("");
    EXPECT_TRUE(Holds(other, {{"m", count}}, then));
    EXPECT_TRUE(Holds(db->DefaultFamily(), {{"a", count}, {"z", count}}, then));
  }));
  while ((written < 4000 || snapshots < 100) && !HasFailure()) {
    EXPECT_OK(write(written + 1));
    ++written;
  }
  stop = true;
  JoinAll(threads);
}

class EvictionTest : public testing::TestWithParam<size_t> {};

TEST_P(EvictionTest, ReadsStayRightBesideFlushesAndCompactions) {
  constexpr uint64_t kRows = 40'000;
  constexpr uint64_t kReaders = 3;
  // The filters alone are larger than the budget, so chunks are evicted as well as pages.
  const FamilyOptions family{.block_size = 1 << 10,
                             .file_size = 256 << 10,
                             .filter = FilterKind::kBloom,
                             .bits_per_key = 64};
  TestDb db({.family = family, .file_system = FileSystem::Default()}, Scheduling::kThreaded);
  FlushOverlappingRuns(db->DefaultFamily(), 2, kRows / 2);
  db.options().memory_budget = 256 << 10;
  db.options().max_open_files = GetParam();
  ASSERT_OK(db.Reopen());
  ASSERT_GT(db.metric(Metric::kFilterBytes), db.options().memory_budget);

  std::atomic<bool> stop = false;
  std::vector<BackgroundCall> threads;
  threads.reserve(kReaders + 1);
  for (uint64_t seed = 0; seed < kReaders; ++seed) {
    threads.push_back(Repeat(stop, [&db, random = Random(seed)]() mutable {
      const uint64_t number = random.Below(2 * kRows);
      const auto expected = number % 2 == 0 ? std::optional(Value(number)) : std::nullopt;
      EXPECT_EQ(Must(db->Get(Key(number))), expected);
    }));
  }
  threads.push_back(Repeat(stop, [&db, random = Random(kReaders)]() mutable {
    const uint64_t first = 2 * random.Below(kRows - 50);
    EXPECT_TRUE(Holds(db->DefaultFamily(), NumberedRows(50, first, 2), {},
                      KeyRange::Between(Key(first), Key(first + 100))));
  }));
  // Rows are written again as they were, so that readers know every answer.
  for (uint64_t round = 0; (round < 6 || db.metric(Metric::kLookups) < 10'000) && !HasFailure();
       ++round) {
    const uint64_t first = round % 6 * 10'000;
    for (const auto& [key, value] : NumberedRows(500, first, 20)) EXPECT_OK(db->Put(key, value));
    EXPECT_OK(round % 2 == 0 ? db->Flush() : db->Compact(KeyRange::Prefix(Key(first))));
  }
  stop = true;
  JoinAll(threads);

  // More than all the tables hold, so both were evicted and fetched again.
  uint64_t chunks = 0;
  for (const FileInfo& file : Must(db->ListFiles())) chunks += file.filter_chunks;
  EXPECT_GT(db.metric(Metric::kFilterChunksRead), 2 * chunks);
  EXPECT_GT(db.metric(Metric::kFilesOpened), 10 * db.metric(Metric::kFiles));
}

INSTANTIATE_TEST_SUITE_P(OpenFiles, EvictionTest, testing::Values(1, 2));

// Threads that each make one kind of call until it fails. All are under way on return.
std::vector<BackgroundCall> UseUntilRefused(const Family& family) {
  const std::vector<std::function<Status(uint64_t)>> uses = {
      [family](uint64_t i) { return family.Put(Key(i % 300), Value(i)); },
      [family](uint64_t i) { return family.Delete(Key(i % 300), {.sync = true}); },
      [family](uint64_t i) { return family.Get(Key(i % 300)).status(); },
      [family](uint64_t i) { return i % 2 == 0 ? family.Flush() : family.Compact(); },
      [family](uint64_t) {
        Iterator it = family.NewIterator();
        while (it.Valid()) it.Next();
        return it.status();
      },
  };
  std::vector<BackgroundCall> users;
  for (const auto& use : uses) {
    const auto under_way = std::make_shared<std::latch>(1);
    users.emplace_back([use, under_way] {
      Status status = use(0);
      under_way->count_down();
      for (uint64_t i = 1; status.ok(); ++i) status = use(i);
      return status;
    });
    under_way->wait();
  }
  return users;
}

TEST(ConcurrencyTest, AFamilyCanBeDroppedWhileInUse) {
  TestDb db({.file_system = FileSystem::Default()}, Scheduling::kThreaded);
  for (int round = 0; round < 10; ++round) {
    const Family family = Must(db->OpenFamily("brief", TinyFamily()));
    EXPECT_TRUE(Holds(family, {}));
    std::vector<BackgroundCall> users = UseUntilRefused(family);
    EXPECT_OK(db->DropFamily("brief"));
    for (BackgroundCall& user : users) EXPECT_ERROR(user.Join(), StatusCode::kClosed);
  }
  ASSERT_OK(db->WaitForIdle());
  EXPECT_EQ(NamesEndingIn(db.path(), ".sst").size(), 0);
}

TEST(ConcurrencyTest, ADatabaseCanBeClosedWhileInUse) {
  TestDb db({.family = TinyFamily(), .file_system = FileSystem::Default()}, Scheduling::kThreaded);
  for (int round = 0; round < 10; ++round) {
    std::vector<BackgroundCall> users = UseUntilRefused(db->DefaultFamily());
    BackgroundCall rival([&] { return db->Close(); });
    EXPECT_OK(db->Close());
    EXPECT_OK(rival.Join());
    for (BackgroundCall& user : users) EXPECT_ERROR(user.Join(), StatusCode::kClosed);
    ASSERT_OK(db.Reopen());
  }
}

}  // namespace
}  // namespace tamis::test
