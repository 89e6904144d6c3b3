// Logs go once their writes are in tables or no longer wanted.

#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>

#include "tests/support/assertions.h"
#include "tests/support/files.h"
#include "tests/support/rows.h"
#include "tests/support/soundness.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

class LogSizeTest : public testing::Test {
 protected:
  uint64_t LogBytes() const {
    uint64_t bytes = 0;
    for (const std::string& name : NamesEndingIn(db_.path(), ".log"))
      bytes += std::filesystem::file_size(db_.path() / name);
    return bytes;
  }

  // A mapped log would have room set aside at its end.
  TestDb db_{{.map_log = false}};
  const Rows rows_ = NumberedRows(8000);
};

TEST_F(LogSizeTest, ACloseLeavesNothingToReplay) {
  PutAll(db_->DefaultFamily(), rows_);
  ASSERT_OK(Must(db_->OpenFamily("small")).Put("key", "value"));
  db_.files().ResetCounts();
  ASSERT_OK(db_->Close());
  EXPECT_LT(LogBytes(), 100);
  EXPECT_LE(db_.files().calls(FileOp::kSync, ".log"), 1) << "only the new, empty one needs that";

  db_.options().read_only = true;
  ASSERT_OK(db_.Reopen());
  EXPECT_EQ(db_.metric(Metric::kMemstoreBytes), 0);
  EXPECT_TRUE(Holds(db_->DefaultFamily(), rows_));
  EXPECT_EQ(Must(Must(db_->FindFamily("small")).Get("key")), "value");
  EXPECT_TRUE(FindsNoProblem(db_->Verify()));
}

TEST_F(LogSizeTest, AFlushThatFailsDoesNotFailTheClose) {
  for (const FileOp op : {FileOp::kCreate, FileOp::kAppend, FileOp::kSync}) {
    for (const StatusCode code : {StatusCode::kNoSpace, StatusCode::kIoError}) {
      TestDb db;
      PutAll(db->DefaultFamily(), NumberedRows(2000));
      db.files().Fail(op, ".sst", code);
      db.files().ResetCounts();
      ASSERT_OK(db->Close());
      EXPECT_GT(db.files().calls(op, ".sst"), 0);
      EXPECT_GT(db.files().calls(FileOp::kSync, NamesEndingIn(db.path(), ".log").at(0)), 0);
      EXPECT_TRUE(NamesEndingIn(db.path(), ".sst").empty());
      db.files().Intercept(nullptr);
      ASSERT_OK(db.Reopen());
      EXPECT_EQ(Scan(db->DefaultFamily()), NumberedRows(2000));
    }
  }
}

TEST_F(LogSizeTest, TheLogOfADroppedFamilyGoes) {
  ASSERT_OK(db_->Put("key", "value"));
  PutAll(Must(db_->OpenFamily("bulk")), rows_);
  ASSERT_GT(LogBytes(), 400'000);
  ASSERT_OK(db_->DropFamily("bulk"));
  db_.StayIdle();
  EXPECT_LT(LogBytes(), 100);
  ASSERT_OK(db_.Crash());
  EXPECT_TRUE(Holds(db_->DefaultFamily(), {{"key", "value"}}));
}

TEST_F(LogSizeTest, ASmallFamilyDoesNotKeepTheLogsOfALargeOne) {
  ASSERT_OK(db_->OpenFamily("default", {.memstore_size = 512 << 10}));
  const Family small = Must(db_->OpenFamily("small"));
  for (uint64_t number = 0; number < 25'000; ++number) {
    ASSERT_OK(db_->Put(Key(number), Value(number)));
    if (number % 1000 != 0) continue;
    ASSERT_OK(small.Put(Key(number), ""));
    db_.executor().Sleep(std::chrono::milliseconds(50));
    ASSERT_LT(LogBytes(), 700'000);
  }
  EXPECT_GE(db_->DefaultFamily().GetStatistics()[Metric::kFlushes], 3);
}

TEST_F(LogSizeTest, AMetricShowsIt) {
  PutAll(db_->DefaultFamily(), NumberedRows(1000));
  EXPECT_EQ(db_.metric(Metric::kLogFileBytes), LogBytes());
  EXPECT_EQ(Must(Db::Open(db_.path(), {.read_only = true})).GetStatistics()[Metric::kLogFileBytes],
            LogBytes());
  ASSERT_OK(db_->Flush());
  db_.StayIdle();
  EXPECT_LT(db_.metric(Metric::kLogFileBytes), 100);
}

}  // namespace
}  // namespace tamis::test
