// A database keeps to its own files, and keeps other engines away from them.

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "tamis/repair.h"
#include "tests/support/assertions.h"
#include "tests/support/files.h"
#include "tests/support/rows.h"
#include "tests/support/soundness.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

namespace fs = std::filesystem;

// The parameter says whether the program has put a file system of its own around the system's.
class ReplacedFolderTest : public testing::TestWithParam<bool> {
 protected:
  Db Open(const fs::path& path, bool read_only = false) const {
    return Must(Db::Open(path, {.read_only = read_only,
                                .max_open_files = 1,
                                .family = ManualFamily(),
                                .file_system = files_}));
  }

  // The old database is open while `replace` frees its path for a new one, whose files get the same
  // names. Returns what the old one's last calls gave.
  Status WorkBesideASuccessor(const std::function<void()>& replace) {
    const Db old = Open(path_);
    old_rows_ = FlushOverlappingRuns(old.DefaultFamily(), 3, 50);
    // A folder cannot be removed while the background is making a file in it.
    Must(old.WaitForIdle());
    replace();
    const Rows rows = FlushOverlappingRuns(Open(path_).DefaultFamily(), 4, 10);
    const FolderImage before = ReadFolder(path_);

    Status status = old.Compact();
    if (status.ok()) {
      old_rows_["later"] = "row";
      status = old.Put("later", "row");
    } else {
      EXPECT_ERROR(old.Put("later", "row"), StatusCode::kIoError, {"replaced"});
      EXPECT_ERROR(old.Health(), StatusCode::kIoError, {"replaced"});
    }
    EXPECT_EQ(old.Close().code(), status.code());
    EXPECT_TRUE(ReadFolder(path_) == before);
    EXPECT_TRUE(Holds(Open(path_).DefaultFamily(), rows));
    return status;
  }

  // The system's own file system can follow a folder that moves.
  void ExpectItWentOnOrStopped(const Status& status, const fs::path& moved) const {
    if (GetParam()) {
      EXPECT_ERROR(status, StatusCode::kIoError, {"replaced"});
    } else {
      EXPECT_OK(status);
    }
    EXPECT_TRUE(Holds(Open(moved).DefaultFamily(), old_rows_));
  }

  const TempDir folder_;
  const fs::path path_ = folder_.path() / "db";
  const std::shared_ptr<FileSystem> files_ =
      GetParam() ? std::make_shared<WatchedFileSystem>() : FileSystem::Default();
  Rows old_rows_;
};

TEST_P(ReplacedFolderTest, ItIsRenamed) {
  const fs::path aside = folder_.path() / "aside";
  ExpectItWentOnOrStopped(WorkBesideASuccessor([&] { fs::rename(path_, aside); }), aside);
}

TEST_P(ReplacedFolderTest, ALinkToItIsSwitched) {
  for (const char* name : {"blue", "green"}) fs::create_directory(folder_.path() / name);
  fs::create_directory_symlink("blue", path_);
  const Status status = WorkBesideASuccessor([&] {
    fs::remove(path_);
    fs::create_directory_symlink("green", path_);
  });
  ExpectItWentOnOrStopped(status, folder_.path() / "blue");
}

TEST_P(ReplacedFolderTest, ItIsRemoved) {
  EXPECT_ERROR(WorkBesideASuccessor([&] { fs::remove_all(path_); }), StatusCode::kIoError,
               {path_.native(), "removed"});
}

TEST_P(ReplacedFolderTest, ItIsEmptied) {
  const Status status = WorkBesideASuccessor([&] {
    for (const std::string& name : NamesEndingIn(path_, "")) fs::remove(path_ / name);
  });
  EXPECT_ERROR(status, StatusCode::kIoError, {"removed"});
}

TEST_P(ReplacedFolderTest, AReaderNeverTakesTheNewFilesForItsOwn) {
  const Rows rows = FlushOverlappingRuns(Open(path_).DefaultFamily(), 3, 50);
  const Db reader = Open(path_, /*read_only=*/true);
  fs::rename(path_, folder_.path() / "aside");
  FlushOverlappingRuns(Open(path_).DefaultFamily(), 4, 10);
  const fs::path copy = folder_.path() / "copy";
  if (GetParam()) {
    EXPECT_ERROR(reader.Get(Key(0)), StatusCode::kIoError, {"replaced"});
    EXPECT_ERROR(reader.Checkpoint(copy), StatusCode::kIoError, {"replaced"});
  } else {
    EXPECT_TRUE(Holds(reader.DefaultFamily(), rows));
    EXPECT_TRUE(FindsNoProblem(reader.Verify()));
    ASSERT_OK(reader.Checkpoint(copy));
    EXPECT_TRUE(Holds(Open(copy).DefaultFamily(), rows));
  }
}

INSTANTIATE_TEST_SUITE_P(Wrapped, ReplacedFolderTest, testing::Bool());

TEST(LostFolderTest, WritesStopWithinSecondsThoughTheyOpenNoFile) {
  TestDb db;
  fs::remove_all(db.path());
  db.StayIdle();
  EXPECT_ERROR(db->Put("key", "value"), StatusCode::kIoError, {"removed"});
}

bool KeepsLevelDbOut(const fs::path& folder) {
  return fs::exists(folder / "CURRENT") && !ReadFile(folder / "CURRENT").ends_with('\n');
}

TEST(NameplateTest, AFolderOfTheFirstReleaseGetsOneWhenOpenedForWriting) {
  TestDb db;
  EXPECT_TRUE(KeepsLevelDbOut(db.path()));
  FolderImage image = db.Photograph();
  image.erase("CURRENT");
  for (const bool read_only : {true, false}) {
    db.options().read_only = read_only;
    ASSERT_OK(db.ReopenFrom(image));
    EXPECT_EQ(KeepsLevelDbOut(db.path()), !read_only);
  }
}

TEST(NameplateTest, ALostManifestIsStillDamageThatCanBeRepaired) {
  TestDb db;
  PutAndFlush(db->DefaultFamily(), NumberedRows(100));
  ASSERT_OK(db->Close());
  ASSERT_TRUE(KeepsLevelDbOut(db.path()));
  fs::remove(db.path() / "MANIFEST");
  for (const bool read_only : {true, false}) {
    db.options().read_only = read_only;
    EXPECT_ERROR(db.Reopen(), StatusCode::kCorruption, {"MANIFEST"});
  }
  EXPECT_EQ(Must(VerifyDatabase(db.path())).problems.at(0).file, "MANIFEST");
  ASSERT_OK(RepairDatabase(db.path()));
  ASSERT_OK(db.Reopen());
  EXPECT_TRUE(Holds(db->DefaultFamily(), NumberedRows(100)));
}

TEST(NameplateTest, TheFilesOfALevelDbInTheSameFolderAreLeftAlone) {
  TestDb db;
  PutAndFlush(db->DefaultFamily(), NumberedRows(100));
  ASSERT_OK(db->Close());
  const std::string table = NamesEndingIn(db.path(), ".sst").at(0);
  const FolderImage theirs = {{"CURRENT", "MANIFEST-000020\n"},
                              {"MANIFEST-000020", "edits"},
                              {"000021.log", "their writes"},
                              {"000022.sst", "their table"}};
  for (const auto& [name, bytes] : theirs) WriteFile(db.path() / name, bytes);
  ASSERT_OK(db.Reopen());
  EXPECT_TRUE(Holds(db->DefaultFamily(), NumberedRows(100)));
  ASSERT_OK(db->Close());
  fs::remove(db.path() / table);
  EXPECT_ERROR(RepairDatabase(db.path()), StatusCode::kInvalidArgument, {"LevelDB"});
  for (const auto& [name, bytes] : theirs) EXPECT_EQ(ReadFile(db.path() / name), bytes);
}

}  // namespace
}  // namespace tamis::test
