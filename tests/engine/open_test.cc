// Folders, paths and the lock.

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/child_process.h"
#include "tests/support/files.h"
#include "tests/support/rows.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

TEST(OpenTest, WithoutCreateIfMissingMakesNothing) {
  const TempDir folder;
  for (const std::filesystem::path& path : {folder.path() / "missing", folder.path()}) {
    EXPECT_ERROR(Db::Open(path, {.create_if_missing = false}), StatusCode::kNotFound,
                 {path.native()});
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  }
  ASSERT_OK(Db::Open(folder.path()));
  EXPECT_OK(Db::Open(folder.path(), {.create_if_missing = false}));
}

TEST(OpenTest, APathThatIsAFileIsRefusedByName) {
  const TempDir folder;
  const std::filesystem::path file = folder.path() / "file";
  WriteFile(file, "precious");
  for (const std::filesystem::path& path : {file, file / "db"}) {
    const Result<Db> db = Db::Open(path);
    ASSERT_FALSE(db.ok());
    EXPECT_NE(db.status().message().find(file.native()), std::string::npos);
  }
  EXPECT_EQ(ReadFile(file), "precious");
}

TEST(OpenTest, AnEmptyPathIsRefused) { EXPECT_ERROR(Db::Open(""), StatusCode::kInvalidArgument); }

TEST(OpenTest, AnyNameGivesOneFolderOfThatName) {
  for (const std::string name : {"café crème", "数据库", " a  b ", "100%s\\"}) {
    const TempDir parent;
    PutAndFlush(Must(Db::Open(parent.path() / (name + '/'))).DefaultFamily(), {{"name", name}});
    EXPECT_EQ(NamesEndingIn(parent.path(), ""), std::vector{name});
    EXPECT_EQ(Must(Must(Db::Open(parent.path() / name)).Get("name")), name);
  }
}

TEST(OpenTest, ARelativePathOutlivesAChangeOfDirectory) {
  const TempDir home;
  const TempDir elsewhere;
  ChildProcess child([&](const ChildProcess::Report& report) {
    std::filesystem::current_path(home.path());
    const Db db = Must(Db::Open("db"));
    std::filesystem::current_path(elsewhere.path());
    PutAndFlush(db.DefaultFamily(), NumberedRows(10));
    report(Scan(db.DefaultFamily()).size());
  });
  EXPECT_EQ(child.NextReport(), 10);
  child.Kill();
  EXPECT_TRUE(Holds(Must(Db::Open(home.path() / "db")).DefaultFamily(), NumberedRows(10)));
}

TEST(OpenTest, FilesOfOthersAreLeftAlone) {
  TestDb db;
  const FolderImage strangers = {{"notes.txt", "1"},
                                 {"backup.sst", "2"},
                                 {"app.log", "3"},
                                 {"000001.log.bak", "4"},
                                 {"20310101.log", "a log of somebody's, named by its date"},
                                 {"4611686018427387000.tmp", "6"},
                                 {"18446744073709551615.sst", "7"}};
  for (const auto& [name, bytes] : strangers) WriteFile(db.path() / name, bytes);
  PutAndFlush(db->DefaultFamily(), NumberedRows(10));
  ASSERT_OK(db.Reopen());
  ASSERT_OK(db->Compact());
  ASSERT_OK(db->WaitForIdle());
  ASSERT_OK(db.Reopen());
  EXPECT_TRUE(Must(db->Verify()).problems.empty());
  for (const auto& [name, bytes] : strangers) EXPECT_EQ(ReadFile(db.path() / name), bytes);
}

TEST(OpenTest, AReadOnlyFileSystemIsNamedAsSuch) {
  TestDb db;
  ASSERT_OK(db->Close());
  db.files().Fail(FileOp::kCreate, "", StatusCode::kReadOnly);
  EXPECT_ERROR(db.Reopen(), StatusCode::kReadOnly);
  db.files().Intercept(nullptr);
  EXPECT_OK(db.Reopen());
}

TEST(LockTest, ASecondOpenIsRefusedAndLeavesTheFirstLockHeld) {
  TestDb db;
  const TempDir other;
  std::filesystem::create_directory_symlink(db.path(), other.path() / "link");
  EXPECT_ERROR(Db::Open(db.path()), StatusCode::kLocked, {db.path().native()});
  EXPECT_ERROR(Db::Open(other.path() / "link"), StatusCode::kLocked);
  {
    const ChildProcess child([&](const ChildProcess::Report& report) {
      report(static_cast<uint64_t>(Db::Open(db.path()).status().code()));
    });
    EXPECT_EQ(child.NextReport(), static_cast<uint64_t>(StatusCode::kLocked));
  }
  EXPECT_OK(db->Put("still", "working"));
  ASSERT_OK(db->Close());
  EXPECT_OK(Db::Open(other.path() / "link"));
}

TEST(LockTest, DiesWithItsHolder) {
  const TempDir folder;
  ChildProcess holder([&](const ChildProcess::Report& report) {
    const Db db = Must(Db::Open(folder.path()));
    report(1);
    pause();
  });
  ASSERT_EQ(holder.NextReport(), 1);
  EXPECT_ERROR(Db::Open(folder.path()), StatusCode::kLocked);
  holder.Kill();
  EXPECT_OK(Db::Open(folder.path()));
}

}  // namespace
}  // namespace tamis::test
