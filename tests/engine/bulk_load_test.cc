#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

constexpr size_t kSmallBudget = 256 << 10;

// Every key about twice, in a scattered order.
Rows LoadScattered(BulkLoader& loader, uint64_t count) {
  Random random(count);
  Rows rows;
  for (uint64_t i = 0; i < count; ++i) {
    const std::string key = Key(random.Below(count / 2));
    Must(loader.Put(key, rows[key] = Value(i)));
  }
  return rows;
}

size_t CountTablesAndScratch(const TestDb& db) {
  return NamesEndingIn(db.path(), ".sst").size() + NamesEndingIn(db.path(), ".tmp").size();
}

TEST(BulkLoadTest, RowsLargerThanMemoryBecomeOneRunPastTheLog) {
  constexpr size_t kBudget = 2 << 20;
  TestDb db({.memory_budget = kBudget, .max_open_files = 2});
  uint64_t peak = 0;
  db.files().Intercept([&](const FileCall& call) {
    if (call.op == FileOp::kCreate) peak = std::max(peak, db.metric(Metric::kMemoryBytes));
    return Status();
  });
  BulkLoader loader = db->NewBulkLoader();
  const Rows rows = LoadScattered(loader, 120'000);
  EXPECT_TRUE(Holds(db->DefaultFamily(), {}));
  std::vector<Progress> reports;
  ASSERT_OK(loader.Finish([&](const Progress& progress) { reports.push_back(progress); }));
  EXPECT_ERROR(loader.Put("late", ""), StatusCode::kClosed, {"finished"});
  EXPECT_ERROR(loader.Finish(), StatusCode::kClosed);

  EXPECT_GT(db.files().calls(FileOp::kCreate, ".tmp"), 20);
  EXPECT_LE(peak, kBudget);
  EXPECT_LT(db.metric(Metric::kLogBytes), 100);
  EXPECT_EQ(db.metric(Metric::kRuns), 1);
  EXPECT_EQ(db.metric(Metric::kFileRows), rows.size());
  ASSERT_GT(reports.size(), 3);
  EXPECT_TRUE(std::ranges::is_sorted(reports, {}, &Progress::done));
  EXPECT_EQ(reports.back().done, reports.front().total);
  db.files().Intercept(nullptr);
  ASSERT_OK(db->WaitForIdle());
  EXPECT_EQ(CountTablesAndScratch(db), db.metric(Metric::kFiles));
  ASSERT_OK(db.Crash());
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
}

TEST(BulkLoadTest, RowsInOrderAreWrittenOnce) {
  TestDb db({.memory_budget = kSmallBudget});
  const Rows rows = NumberedRows(5000);
  BulkLoader loader = db->NewBulkLoader();
  for (const auto& [key, value] : rows) ASSERT_OK(loader.Put(key, value));
  ASSERT_OK(loader.Finish());
  EXPECT_GT(db.metric(Metric::kFiles), 3);
  EXPECT_EQ(db.files().bytes(FileOp::kAppend, ".sst"), db.metric(Metric::kFileBytes));
  EXPECT_EQ(db.files().calls(FileOp::kCreate, ".tmp"),
            db.files().calls(FileOp::kCreate, "MANIFEST.tmp"));
  EXPECT_EQ(db.files().calls(FileOp::kRead, ".sst"), 0);
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
}

TEST(BulkLoadTest, TakesItsPlaceInHistoryWhenItFinishes) {
  using namespace std::chrono_literals;
  TestDb db({.family = ManualFamily()});
  BulkLoader loader = db->NewBulkLoader();
  for (const char* key : {"after", "before", "cleared"}) ASSERT_OK(loader.Put(key, "loaded"));
  ASSERT_OK(loader.Put("expired", "loaded", 1ms));
  ASSERT_OK(db->Clear());
  PutAll(db->DefaultFamily(), {{"before", "put"}, {"expired", "put"}});
  db.StayIdle();
  const Snapshot before = db->GetSnapshot();
  ASSERT_OK(loader.Finish());
  ASSERT_OK(db->Put("after", "put"));
  const Rows rows = {{"after", "put"}, {"before", "loaded"}, {"cleared", "loaded"}};
  const FolderImage killed = db.Photograph();
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
    EXPECT_TRUE(
        Holds(db->DefaultFamily(), {{"before", "put"}, {"expired", "put"}}, {.snapshot = &before}));
    ASSERT_OK(db->Compact());
  }
  ASSERT_OK(db.ReopenFrom(killed));
  EXPECT_EQ(Must(db->Get("before")), "loaded");
  EXPECT_EQ(Must(db->Get("after")), "put");
}

TEST(BulkLoadTest, OutlastsTheReplayOfAnEarlierDeleteThatFoundNothing) {
  for (const bool read_only : {false, true}) {
    TestDb db;
    ASSERT_OK(db->Clear());
    ASSERT_OK(db->DeleteRange(KeyRange::From(Key(5))));
    BulkLoader loader = db->NewBulkLoader();
    const Rows rows = LoadScattered(loader, 100);
    ASSERT_OK(loader.Finish());
    db.options().read_only = read_only;
    ASSERT_OK(db.Reopen());
    EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
  }
}

TEST(BulkLoadTest, LeavesNothingIfAbandonedSpoiledClosedDroppedOrKilled) {
  for (int end = 0; end < 5; ++end) {
    SCOPED_TRACE(end);
    TestDb db({.memory_budget = kSmallBudget});
    std::optional<BulkLoader> loader = Must(db->OpenFamily("f")).NewBulkLoader();
    LoadScattered(*loader, 3000);
    ASSERT_GT(CountTablesAndScratch(db), 0);
    if (end == 0) loader.reset();
    if (end == 1) {
      EXPECT_ERROR(loader->Put(std::string(kMaxKeySize + 1, 'k'), ""),
                   StatusCode::kInvalidArgument);
    }
    if (end == 2) Must(db.Reopen());
    if (end == 3) Must(db->DropFamily("f"));
    if (end == 4) Must(db.Crash());
    EXPECT_TRUE(!loader || IsError(loader->Finish(),
                                   end == 1 ? StatusCode::kInvalidArgument : StatusCode::kClosed));
    ASSERT_OK(db->WaitForIdle());
    EXPECT_EQ(CountTablesAndScratch(db), 0);
    EXPECT_TRUE(Holds(Must(db->OpenFamily("f")), {}));
  }
}

TEST(BulkLoadTest, IsWholeOrAbsentAfterAFailureAtAnyCall) {
  int failures = 0;
  for (uint64_t failing = 0, calls = 0; failing <= calls; ++failing) {
    SCOPED_TRACE(failing);
    TestDb db({.memory_budget = kSmallBudget});
    ASSERT_OK(db->Put(Key(0), "old"));
    BulkLoader loader = db->NewBulkLoader();
    Rows loaded = LoadScattered(loader, 1000);
    ASSERT_OK(loader.Put(Key(0), loaded[Key(0)] = "new"));
    calls = 0;
    db.files().Intercept([&](const FileCall& call) {
      return calls++ == failing ? InjectedError(StatusCode::kIoError, call) : Status();
    });
    const bool finished = loader.Finish().ok();
    failures += finished ? 0 : 1;
    db.files().Intercept(nullptr);
    const Rows old = {{Key(0), "old"}};
    ASSERT_TRUE(Holds(db->DefaultFamily(), finished ? loaded : old));
    // Once a later write has been taken, the outcome is settled.
    const bool settled = failing % 2 == 0 && db->Delete("later").ok();
    ASSERT_OK(db.Crash());
    const Rows found = Scan(db->DefaultFamily());
    ASSERT_TRUE(finished ? found == loaded : found == old || (!settled && found == loaded));
  }
  EXPECT_GT(failures, 20);
}

TEST(BulkLoadTest, AppearsAtOnceBesideBusyWritersAndReaders) {
  TestDb db({.family = TinyFamily()}, Scheduling::kThreaded);
  const auto write = [&](const std::stop_token& stop) {
    for (uint64_t n = 0; !stop.stop_requested(); ++n) Must(db->Put("w" + Key(n % 1000), Value(n)));
  };
  const std::jthread one(write);
  const std::jthread other(write);
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const Snapshot snapshot = db->GetSnapshot();
      const Rows rows = Scan(db->DefaultFamily(), KeyRange::Prefix("l"));
      ASSERT_TRUE(rows.empty() ||
                  (rows.size() == 300 && rows.begin()->second == rows.rbegin()->second));
      ASSERT_EQ(Must(db->Get("l" + Key(0), {.snapshot = &snapshot})),
                Must(db->Get("l" + Key(299), {.snapshot = &snapshot})));
    }
  });
  for (uint64_t round = 0; round < 10; ++round) {
    BulkLoader loader = db->NewBulkLoader();
    for (uint64_t n = 300; n-- > 0;) ASSERT_OK(loader.Put("l" + Key(n), Value(round)));
    ASSERT_OK(loader.Finish());
    ASSERT_EQ(Must(db->Get("l" + Key(7))), Value(round));
  }
}

}  // namespace
}  // namespace tamis::test
