// The room that is set aside for a full disk. tests/system/mount_test.cc uses it on a real one.

#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <string>

#include "tests/support/assertions.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

uint64_t ReservedBytes(const TestDb& db) {
  return std::filesystem::file_size(db.path() / "RESERVE-1") +
         std::filesystem::file_size(db.path() / "RESERVE-2");
}

TEST(ReserveTest, GrowsAndShrinksWithTheDatabase) {
  TestDb db({.family = FamilyOptions{.file_size = 1 << 10, .auto_compaction = false}});
  EXPECT_EQ(ReservedBytes(db), 64 << 10);
  PutAndFlush(db->DefaultFamily(), NumberedRows(10'000));
  db.StayIdle();
  EXPECT_GT(ReservedBytes(db), 8 * std::filesystem::file_size(db.path() / "MANIFEST"));
  EXPECT_GT(ReservedBytes(db), 64 << 10);
  ASSERT_OK(db->Clear());
  ASSERT_OK(db->Compact());
  db.StayIdle();
  EXPECT_EQ(ReservedBytes(db), 64 << 10);
}

TEST(ReserveTest, AFileSystemThatRefusesItStillTakesWrites) {
  TestDb db;
  FolderImage image = db.Photograph();
  image.erase("RESERVE-1");
  db.files().Fail(FileOp::kCreate, "RESERVE-1", StatusCode::kIoError);
  ASSERT_OK(db.ReopenFrom(image));
  EXPECT_OK(db->Put("key", "value"));
  EXPECT_OK(db->Health());
}

TEST(ReserveTest, TablesUnderARangeDeleteGoByThemselvesWhileFlushesLackRoom) {
  TestDb db({.family = TinyFamily()});
  PutAndFlush(db->DefaultFamily(), NumberedRows(2000));
  ASSERT_OK(db->WaitForIdle());
  db.files().Fail(FileOp::kCreate, ".sst", StatusCode::kNoSpace);
  ASSERT_OK(db->DeleteRange(KeyRange::Before(Key(2000))));
  const Rows later = NumberedRows(150, 2000);
  PutAll(db->DefaultFamily(), later);
  db.StayIdle();
  EXPECT_TRUE(NamesEndingIn(db.path(), ".sst").empty());
  db.files().Intercept(nullptr);
  ASSERT_OK(db.Crash());
  EXPECT_TRUE(Holds(db->DefaultFamily(), later));
}

}  // namespace
}  // namespace tamis::test
