#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

class CheckpointTest : public testing::Test {
 protected:
  CheckpointTest() {
    PutAndFlush(db_->DefaultFamily(), NumberedRows(100));
    PutAll(Must(db_->OpenFamily("other", TinyFamily())), NumberedRows(10));
    Must(db_->DeleteRange(KeyRange::From(Key(80))));
  }

  void ExpectWhole(const std::filesystem::path& path) {
    const Db copy = Must(Db::Open(path, {.create_if_missing = false}));
    EXPECT_TRUE(Holds(copy.DefaultFamily(), NumberedRows(80)));
    EXPECT_TRUE(Holds(Must(copy.FindFamily("other")), NumberedRows(10)));
    EXPECT_TRUE(Must(copy.FindFamily("other")).options() == TinyFamily());
  }

  TestDb db_{{.family = ManualFamily()}};
  const TempDir folder_;
  const std::filesystem::path path_ = folder_.path() / "copy";
};

TEST_F(CheckpointTest, LinksTablesChangesNothingAndThenGoesItsOwnWay) {
  const FolderImage before = db_.Photograph();
  const std::string table = Must(db_->ListFiles()).front().name;
  ASSERT_OK(db_->Checkpoint(path_ / "deep" / ""));
  EXPECT_TRUE(db_.Photograph() == before);
  EXPECT_TRUE(std::filesystem::equivalent(db_.path() / table, path_ / "deep" / table));
  EXPECT_TRUE(NamesEndingIn(path_ / "deep", ".log").empty());

  ASSERT_OK(db_->Put(Key(0), "original"));
  ASSERT_OK(db_->Compact());
  ExpectWhole(path_ / "deep");
  const Db copy = Must(Db::Open(path_ / "deep"));
  ASSERT_OK(copy.Clear());
  ASSERT_OK(copy.Compact());
  EXPECT_EQ(Scan(db_->DefaultFamily()).size(), 80);
}

TEST_F(CheckpointTest, CopiesWhatCannotBeLinked) {
  db_.files().Fail(FileOp::kLink, "", StatusCode::kIoError);
  ASSERT_OK(db_->Checkpoint(path_));
  const std::string table = Must(db_->ListFiles()).front().name;
  EXPECT_FALSE(std::filesystem::equivalent(db_.path() / table, path_ / table));
  ExpectWhole(path_);
}

TEST_F(CheckpointTest, TakesAnEmptyFolderAndNoOther) {
  EXPECT_ERROR(db_->Checkpoint(""), StatusCode::kInvalidArgument, {"checkpoint"});
  EXPECT_ERROR(db_->Checkpoint(db_.path()), StatusCode::kInvalidArgument, {"not empty"});
  WriteFile(path_, "mine");
  EXPECT_ERROR(db_->Checkpoint(path_), StatusCode::kIoError, {"copy"});
  EXPECT_EQ(ReadFile(path_), "mine");
  std::filesystem::remove(path_);
  std::filesystem::create_directory(path_);
  ASSERT_OK(db_->Checkpoint(path_));
  ExpectWhole(path_);
  ASSERT_OK(db_->Close());
  EXPECT_ERROR(db_->Checkpoint(path_), StatusCode::kClosed);
}

TEST_F(CheckpointTest, IsWholeOrAbsentAtEveryCallAndAfterAnyFailure) {
  int failures = 0;
  for (uint64_t failing = 0, calls = 0; failing <= calls; ++failing) {
    calls = 0;
    FolderImage appeared;
    db_.files().Intercept([&](const FileCall& call) {
      if (appeared.empty() && std::filesystem::exists(path_)) appeared = ReadFolder(path_);
      return calls++ == failing ? InjectedError(StatusCode::kNoSpace, call) : Status();
    });
    const Status status = db_->Checkpoint(path_);
    db_.files().Intercept(nullptr);
    failures += status.ok() ? 0 : 1;
    if (status.ok() || !appeared.empty()) {
      EXPECT_TRUE(ReadFolder(path_) == appeared) << failing;
      ExpectWhole(path_);
      std::filesystem::remove_all(path_);
    }
    ASSERT_TRUE(std::filesystem::is_empty(folder_.path())) << failing;
  }
  EXPECT_GT(failures, 15);
}

TEST_F(CheckpointTest, FillsAnEmptyFolderHoweverItIsNamed) {
  namespace fs = std::filesystem;
  for (const char* name : {"linked", "dotted", "disk/lost+found"})
    fs::create_directories(folder_.path() / name);
  fs::create_directory_symlink("linked", folder_.path() / "link");
  for (const char* name : {"link", "dotted/.", "disk", "missing/."}) {
    SCOPED_TRACE(name);
    ASSERT_OK(db_->Checkpoint(folder_.path() / name));
    ExpectWhole(folder_.path() / name);
    EXPECT_ERROR(db_->Checkpoint(folder_.path() / name), StatusCode::kInvalidArgument,
                 {"not empty"});
  }
  EXPECT_TRUE(fs::is_symlink(folder_.path() / "link"));
  EXPECT_TRUE(fs::exists(folder_.path() / "disk/lost+found"));
}

TEST_F(CheckpointTest, AFailureLeavesAFolderThatIsFilledInPlaceEmpty) {
  db_.files().Fail(FileOp::kSync, "MANIFEST.tmp", StatusCode::kNoSpace);
  EXPECT_ERROR(db_->Checkpoint(folder_.path() / "."), StatusCode::kNoSpace);
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path()));
}

}  // namespace
}  // namespace tamis::test
