// The real LevelDB is pointed at a folder of ours, as when a migration is rolled back.

#include <gtest/gtest.h>
#include <leveldb/db.h>

#include <filesystem>
#include <memory>

#include "tamis/db.h"
#include "tests/support/assertions.h"
#include "tests/support/rows.h"
#include "tests/support/temp_dir.h"

namespace tamis::test {
namespace {

leveldb::Status OpenWithLevelDb(const std::filesystem::path& path) {
  leveldb::Options options;
  options.create_if_missing = true;
  leveldb::DB* opened = nullptr;
  leveldb::Status status = leveldb::DB::Open(options, path, &opened);
  const std::unique_ptr<leveldb::DB> closer(opened);
  return status;
}

TEST(LevelDbTest, RefusesADatabaseAndItsCheckpoint) {
  const TempDir folder;
  {
    const Db db = Must(Db::Open(folder.path() / "db"));
    PutAndFlush(db.DefaultFamily(), NumberedRows(50));
    PutAll(db.DefaultFamily(), NumberedRows(100));
    ASSERT_OK(db.Checkpoint(folder.path() / "copy"));
  }
  for (const char* name : {"db", "copy"}) {
    EXPECT_TRUE(OpenWithLevelDb(folder.path() / name).IsCorruption());
    EXPECT_TRUE(Holds(Must(Db::Open(folder.path() / name)).DefaultFamily(), NumberedRows(100)));
  }
}

TEST(LevelDbTest, KeepsItsOwnFolder) {
  const TempDir folder;
  ASSERT_TRUE(OpenWithLevelDb(folder.path()).ok());
  EXPECT_ERROR(Db::Open(folder.path()), StatusCode::kInvalidArgument, {"LevelDB"});
  EXPECT_TRUE(OpenWithLevelDb(folder.path()).ok());
}

}  // namespace
}  // namespace tamis::test
