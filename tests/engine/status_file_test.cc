#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <string>

#include "tamis/inspect_file.h"
#include "tests/support/assertions.h"
#include "tests/support/files.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

WriterStatus StatusAfterAWhile(TestDb& db) {
  db.executor().Sleep(std::chrono::seconds(6));
  return Must(ReadWriterStatus(db.path()));
}

TEST(StatusFileTest, FollowsTheWriterUntilItCloses) {
  TestDb db({.memory_budget = 1 << 20, .max_open_files = 7});
  EXPECT_ERROR(ReadWriterStatus(db.path().parent_path()), StatusCode::kNotFound);
  EXPECT_TRUE(Must(ReadWriterStatus(db.path())).running);
  PutAndFlush(Must(db->OpenFamily("busy")), NumberedRows(10));
  const WriterStatus first = StatusAfterAWhile(db);
  EXPECT_FALSE(first.closed);
  EXPECT_OK(first.health);
  EXPECT_EQ(first.memory_budget, 1U << 20);
  EXPECT_EQ(first.max_open_files, 7U);
  EXPECT_EQ(first.statistics.Entries(), db->GetStatistics().Entries());
  ASSERT_EQ(first.families.size(), 2U);
  EXPECT_EQ(first.families[0].name, "busy");
  EXPECT_EQ(first.families[0].statistics[Metric::kKeysWritten], 10U);
  EXPECT_GE(first.written_at - first.opened_at, std::chrono::seconds(5));

  // An idle database touches no file, and reads alone are reported after any pause.
  db.files().ResetCounts();
  db.executor().Sleep(std::chrono::hours(1));
  EXPECT_EQ(db.files().calls(), 0U);
  ASSERT_OK(db->Get("key"));
  EXPECT_EQ(StatusAfterAWhile(db).statistics[Metric::kLookups], 1U);
  EXPECT_EQ(db.files().calls(FileOp::kSync) + db.files().calls(FileOp::kSyncDirectory), 0U);

  ASSERT_OK(db->Put("last", "write"));
  ASSERT_OK(db->Close());
  const WriterStatus last = Must(ReadWriterStatus(db.path()));
  EXPECT_TRUE(last.closed);
  EXPECT_EQ(last.statistics[Metric::kKeysWritten], 11U);
}

TEST(StatusFileTest, ShowsABackgroundErrorWhileItLasts) {
  TestDb db;
  ASSERT_OK(db->Put("key", "value"));
  db.files().Fail(FileOp::kCreate, ".sst", StatusCode::kNoSpace);
  EXPECT_ERROR(db->Flush(), StatusCode::kNoSpace);
  EXPECT_ERROR(StatusAfterAWhile(db).health, StatusCode::kNoSpace, {".sst"});
  db.files().Intercept(nullptr);
  ASSERT_OK(db->Flush());
  EXPECT_OK(StatusAfterAWhile(db).health);
}

TEST(StatusFileTest, AReadOnlyOpenLeavesItAlone) {
  TestDb db;
  ASSERT_OK(db->Close());
  const FolderImage before = ReadFolder(db.path());
  db.options().read_only = true;
  ASSERT_OK(db.Reopen());
  ASSERT_OK(db->Get("key"));
  EXPECT_EQ(StatusAfterAWhile(db).statistics[Metric::kLookups], 0U);
  ASSERT_OK(db->Close());
  EXPECT_TRUE(ReadFolder(db.path()) == before);
}

TEST(StatusFileTest, AFailureToWriteItHarmsNothing) {
  for (const FileOp op : {FileOp::kCreate, FileOp::kAppend, FileOp::kClose, FileOp::kRename}) {
    TestDb db;
    const WriterStatus before = StatusAfterAWhile(db);
    const auto fail = [op](const FileCall& call) {
      return call.op == op && call.path.stem() == "WRITER_STATUS"
                 ? InjectedError(StatusCode::kIoError, call)
                 : Status();
    };
    db.files().Intercept(fail);
    ASSERT_OK(db->Put("key", "value", {.sync = true}));
    EXPECT_TRUE(StatusAfterAWhile(db).written_at == before.written_at);
    EXPECT_TRUE(NamesEndingIn(db.path(), ".new").empty());
    EXPECT_OK(db->Health());

    db.files().Intercept(nullptr);
    EXPECT_EQ(StatusAfterAWhile(db).statistics[Metric::kKeysWritten], 1U);
    db.files().Intercept(fail);
    EXPECT_OK(db->Close());
  }
}

TEST(StatusFileTest, DamageToItIsReportedAndStopsNoOpen) {
  TestDb db;
  ASSERT_OK(db->Put("key", "value"));
  ASSERT_OK(db->Close());
  const std::filesystem::path path = db.path() / "WRITER_STATUS";
  const std::string whole = ReadFile(path);
  EXPECT_EQ(Must(IdentifyFile(path)), FileKind::kWriterStatus);
  for (size_t offset = 0; offset < whole.size(); offset += 5) {
    std::string bytes = whole;
    FlipBit(bytes, offset);
    for (const std::string& damaged : {bytes, whole.substr(0, offset)}) {
      WriteFile(path, damaged);
      ASSERT_ERROR(ReadWriterStatus(path), StatusCode::kCorruption, {"WRITER_STATUS"});
    }
  }
  WriteFile(db.path() / "WRITER_STATUS.new", "left by a crash");
  ASSERT_OK(db.Reopen());
  EXPECT_TRUE(Holds(db->DefaultFamily(), {{"key", "value"}}));
  EXPECT_FALSE(StatusAfterAWhile(db).closed);
  EXPECT_TRUE(NamesEndingIn(db.path(), ".new").empty());
}

TEST(StatusFileTest, KeepsOnlyTheBusiestFamilies) {
  TestDb db;
  for (uint64_t number = 1; number <= 40; ++number) {
    std::string name = Key(number);
    name.resize(kMaxFamilyNameSize, '.');
    PutAll(Must(db->OpenFamily(name)), NumberedRows(number));
  }
  const WriterStatus status = StatusAfterAWhile(db);
  ASSERT_EQ(status.families.size(), WriterStatus::kMostFamilies);
  EXPECT_TRUE(status.families.front().name.starts_with(Key(40)));
  EXPECT_TRUE(status.families.back().name.starts_with(Key(25)));
  EXPECT_EQ(status.statistics[Metric::kKeysWritten], 40U * 41 / 2);
  EXPECT_LT(std::filesystem::file_size(db.path() / "WRITER_STATUS"), 8U << 10);
}

}  // namespace
}  // namespace tamis::test
