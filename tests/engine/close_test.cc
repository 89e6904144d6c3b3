// Closing, and what is left of the objects that outlive it.

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "tests/support/assertions.h"
#include "tests/support/blocking.h"
#include "tests/support/rows.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

void ExpectClosed(const Family& family) {
  std::string value;
  const Iterator it = family.NewIterator();
  EXPECT_FALSE(it.Valid());
  for (const Status& status :
       {family.Put("key", "value"), family.Delete("key"), family.Get("key").status(),
        family.GetInto("key", value).status(), family.Contains("key").status(),
        family.Explain("key").status(), family.ListFiles().status(), family.Flush(),
        family.Compact(), it.status()}) {
    EXPECT_ERROR(status, StatusCode::kClosed);
  }
}

void ExpectClosed(const Db& db) {
  ExpectClosed(db.DefaultFamily());
  WriteBatch batch;
  batch.Put("key", "value");
  const Snapshot snapshot = db.GetSnapshot();
  for (const Status& status :
       {db.Write(batch), db.Write({}, {.sync = true}), db.OpenFamily("new").status(),
        db.OpenFamily("new", {}).status(), db.FindFamily("default").status(),
        db.ListFamilies().status(), db.DropFamily("other"), db.WaitForIdle(),
        db.Get("key", {.snapshot = &snapshot}).status()}) {
    EXPECT_ERROR(status, StatusCode::kClosed);
  }
}

TEST(CloseTest, EveryLaterCallSaysClosedAndTouchesNoFile) {
  TestDb db;
  const Family other = Must(db->OpenFamily("other"));
  PutAndFlush(other, NumberedRows(100));
  Iterator positioned = other.NewIterator();
  ASSERT_TRUE(positioned.Valid());
  const Iterator unused = other.NewIterator();

  ASSERT_OK(db->Close());
  EXPECT_EQ(db.files().open_files(), 0);
  db.files().ResetCounts();
  ExpectClosed(*db);
  ExpectClosed(other);
  positioned.Next();
  EXPECT_FALSE(positioned.Valid());
  EXPECT_ERROR(positioned.status(), StatusCode::kClosed);
  EXPECT_FALSE(unused.Valid());
  EXPECT_ERROR(unused.status(), StatusCode::kClosed);
  EXPECT_OK(db->Close());
  EXPECT_EQ(db.files().calls(), 0);
}

TEST(CloseTest, SyncsTheLogAndWritesNoTable) {
  TestDb db;
  ASSERT_OK(db->Put("key", "value"));
  db.files().ResetCounts();
  ASSERT_OK(db->Close());
  EXPECT_GT(db.files().calls(FileOp::kSync, ".log"), 0);
  EXPECT_EQ(db.files().calls(FileOp::kCreate, ".sst"), 0);
}

TEST(CloseTest, HandlesOutliveTheDbAndDoNotHarmItsSuccessor) {
  const TempDir folder;
  auto first = std::make_unique<Db>(Must(Db::Open(folder.path(), {.family = ManualFamily()})));
  const Rows rows = FlushOverlappingRuns(first->DefaultFamily(), 3, 100);
  auto survivors = std::make_unique<std::tuple<Family, Snapshot, Iterator>>(
      first->DefaultFamily(), first->GetSnapshot(), first->NewIterator());
  auto& [family, snapshot, it] = *survivors;
  const std::string_view value = it.value();
  ASSERT_OK(first->Compact());
  first.reset();

  EXPECT_EQ(value, Value(0));
  ExpectClosed(family);
  const Db second = Must(Db::Open(folder.path()));
  EXPECT_ERROR(second.Get("key", {.snapshot = &snapshot}), StatusCode::kInvalidArgument);
  survivors.reset();
  EXPECT_TRUE(Holds(second.DefaultFamily(), rows));
}

TEST(CloseTest, ReleasesAStalledWriterAndAbandonsACompaction) {
  Gate compaction_input;
  Gate flush_output;
  TestDb db({.family = ManualFamily()}, Scheduling::kThreaded);
  const Rows rows = FlushOverlappingRuns(db->DefaultFamily(), 3, 100);
  const Family busy = Must(db->OpenFamily("busy", TinyFamily()));
  db.files().Intercept([&](const FileCall& call) {
    if (call.Is(FileOp::kRead, ".sst")) compaction_input.Pass();
    return Status();
  });
  BackgroundCall compaction([&] { return db->Compact(); });
  compaction_input.AwaitArrival();
  db.files().Intercept([&](const FileCall& call) {
    if (call.Is(FileOp::kAppend, ".sst")) flush_output.Pass();
    return Status();
  });
  uint64_t written = 0;
  BackgroundCall writer([&] {
    Status status;
    while ((status = busy.Put(Key(written), Value(written))).ok()) ++written;
    return status;
  });
  flush_output.AwaitArrival();
  writer.AwaitBlocked();

  // The waiters leave while the background is still stuck.
  BackgroundCall closer([&] { return db->Close(); });
  EXPECT_ERROR(writer.Join(), StatusCode::kClosed);
  EXPECT_ERROR(compaction.Join(), StatusCode::kClosed);
  compaction_input.Open();
  flush_output.Open();
  EXPECT_OK(closer.Join());
  EXPECT_EQ(db.files().open_files(), 0);

  ASSERT_OK(db.Reopen());
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
  EXPECT_TRUE(Holds(Must(db->FindFamily("busy")), NumberedRows(written)));
}

TEST(CloseTest, ADroppedFamilyAndAHandleOnNothingSayClosed) {
  TestDb db;
  const Family dropped = Must(db->OpenFamily("other"));
  ASSERT_OK(db->DropFamily("other"));
  ASSERT_OK(db->OpenFamily("other"));
  ExpectClosed(dropped);
  ExpectClosed(Family());
  EXPECT_EQ(Family().GetStatistics()[Metric::kLookups], 0);
}

TEST(CloseTest, AMovedFromDbIsClosedAndAssignmentClosesTheOldOne) {
  const TempDir one;
  const TempDir two;
  Db from = Must(Db::Open(one.path()));
  ASSERT_OK(from.Put("home", "one"));
  Db to = Must(Db::Open(two.path()));
  const Family replaced = to.DefaultFamily();

  to = std::move(from);
  ExpectClosed(replaced);
  EXPECT_OK(Db::Open(two.path()));
  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  ExpectClosed(from);
  EXPECT_OK(from.Close());
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_EQ(Must(to.Get("home")), "one");
}

}  // namespace
}  // namespace tamis::test
