// Families, and the batches and snapshots that span them.

#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/files.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

TEST(FamilyTest, FindDoesNotCreateAndTheDefaultCannotBeDropped) {
  TestDb db;
  EXPECT_ERROR(db->FindFamily("users"), StatusCode::kNotFound, {"users"});
  EXPECT_ERROR(db->DropFamily("users"), StatusCode::kNotFound, {"users"});
  EXPECT_ERROR(db->DropFamily(kDefaultFamilyName), StatusCode::kInvalidArgument, {"default"});
  EXPECT_EQ(Must(db->ListFamilies()), std::vector<std::string>{"default"});
  EXPECT_EQ(Must(db->OpenFamily("users")).name(), "users");
}

TEST(FamilyTest, DroppingRemovesItsTables) {
  TestDb db;
  PutAndFlush(Must(db->OpenFamily("users")), NumberedRows(100));
  ASSERT_EQ(NamesEndingIn(db.path(), ".sst").size(), 1);
  const Family handle = Must(db->FindFamily("users"));
  ASSERT_OK(db->DropFamily("users"));
  ASSERT_OK(db->WaitForIdle());
  EXPECT_EQ(NamesEndingIn(db.path(), ".sst").size(), 0);
}

TEST(BatchTest, WithAFamilyThatIsNotItsOwnWritesNothing) {
  TestDb db;
  TestDb stranger;
  const Family dropped = Must(db->OpenFamily("users"));
  ASSERT_OK(db->DropFamily("users"));
  const Family successor = Must(db->OpenFamily("users"));
  const std::vector<std::pair<Family, StatusCode>> cases = {
      {stranger->DefaultFamily(), StatusCode::kInvalidArgument},
      {Must(stranger->OpenFamily("users")), StatusCode::kInvalidArgument},
      {Family(), StatusCode::kClosed},
      {dropped, StatusCode::kClosed},
  };
  for (const auto& [family, code] : cases) {
    WriteBatch batch;
    batch.Put("innocent", "row");
    batch.Put(family, "key", "value");
    db.files().ResetCounts();
    EXPECT_ERROR(db->Write(batch), code);
    EXPECT_ERROR(db->Write(batch, {.sync = true}), code);
    EXPECT_EQ(db.files().calls(), 0);
  }
  EXPECT_TRUE(Holds(db->DefaultFamily(), {}));
  EXPECT_TRUE(Holds(successor, {}));
  EXPECT_TRUE(Holds(stranger->DefaultFamily(), {}));
}

TEST(BatchTest, AppliesInOrderAndCanBeWrittenAgainAnywhere) {
  WriteBatch batch;
  batch.Put("gone", "1");
  batch.Delete("gone");
  batch.Delete("back");
  batch.Put("back", "2");
  batch.Put("back", "3");
  for (int i = 0; i < 2; ++i) {
    TestDb db;
    ASSERT_OK(db->Write(batch));
    EXPECT_TRUE(Holds(db->DefaultFamily(), {{"back", "3"}}));
    ASSERT_OK(db.Crash());
    EXPECT_TRUE(Holds(db->DefaultFamily(), {{"back", "3"}}));
  }
}

TEST(BatchTest, ACopyIsIndependentAndAMoveLeavesAnEmptyOne) {
  TestDb db;
  WriteBatch original;
  original.Put("first", "1");
  const WriteBatch copy = original;
  original.Put("never", "written");
  const WriteBatch taken = std::move(original);
  EXPECT_EQ(taken.count(), 2);
  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_TRUE(original.empty());
  EXPECT_EQ(original.byte_size(), 0);
  original.Put("second", "2");
  ASSERT_OK(db->Write(original));
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  ASSERT_OK(db->Write(copy));
  EXPECT_TRUE(Holds(db->DefaultFamily(), {{"first", "1"}, {"second", "2"}}));
}

TEST(SnapshotTest, OfAnotherDatabaseOrMovedFromIsRefused) {
  TestDb db;
  TestDb stranger;
  const Snapshot foreign = stranger->GetSnapshot();
  Snapshot emptied = db->GetSnapshot();
  const Snapshot taken = std::move(emptied);
  EXPECT_OK(db->Get("key", {.snapshot = &taken}));
  // NOLINTNEXTLINE(bugprone-use-after-move)
  for (const Snapshot* snapshot : {&foreign, &std::as_const(emptied)}) {
    const ReadOptions options{.snapshot = snapshot};
    const Iterator it = db->NewIterator({}, options);
    EXPECT_FALSE(it.Valid());
    for (const Status& status :
         {db->Get("key", options).status(), db->Explain("key", options).status(), it.status()}) {
      EXPECT_ERROR(status, StatusCode::kInvalidArgument, {"snapshot"});
    }
  }
}

TEST(SnapshotTest, LastsAsLongAsAnyCopy) {
  TestDb db;
  ASSERT_OK(db->Put("key", "old"));
  std::vector<Snapshot> copies(2, db->GetSnapshot());
  copies.pop_back();
  ASSERT_OK(db->Put("key", "new"));
  ASSERT_OK(db->Compact());
  EXPECT_EQ(Must(db->Get("key", {.snapshot = &copies.front()})), "old");
}

}  // namespace
}  // namespace tamis::test
