// A disk that is really full, or really read-only: a small tmpfs. Run it by in_namespace.sh.

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mount.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <tuple>

#include "tests/support/assertions.h"
#include "tests/support/child_process.h"
#include "tests/support/files.h"
#include "tests/support/ledger.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/soundness.h"
#include "tests/support/temp_dir.h"

namespace tamis::test {
namespace {

namespace fs = std::filesystem;

class SmallDisk {
 public:
  SmallDisk() {
    if (std::getenv("TAMIS_OWN_MOUNTS") == nullptr)  // NOLINT(concurrency-mt-unsafe): one thread
      throw std::runtime_error("this test mounts; run it by tests/system/in_namespace.sh");
    Mount(0);
  }
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk() { umount2(path().c_str(), MNT_DETACH); }

  const fs::path& path() const { return point_.path(); }
  void MakeReadOnly() const { Mount(MS_REMOUNT | MS_RDONLY); }

  // Takes all the free space but `spare` bytes.
  void Fill(uintmax_t spare = 0) const {
    fs::create_directory(ballast());
    const int file = open((ballast() / "bytes").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
    const std::string page(4096, 'x');
    while (write(file, page.data(), page.size()) > 0) {
    }
    const int cause = errno;
    close(file);
    if (cause != ENOSPC) throw std::system_error(cause, std::generic_category(), "fill");
    fs::resize_file(ballast() / "bytes", fs::file_size(ballast() / "bytes") - spare);
  }

  // Leaves the space, but takes every inode.
  void FillWithFiles() const {
    fs::create_directory(ballast());
    std::error_code full;
    for (int i = 0; !full; ++i) fs::create_directory(ballast() / std::to_string(i), full);
  }

  void Free() const { fs::remove_all(ballast()); }

 private:
  fs::path ballast() const { return path() / "ballast"; }

  void Mount(unsigned long flags) const {
    if (mount("tmpfs", path().c_str(), "tmpfs", flags, "size=24m,nr_inodes=400") != 0)
      throw std::system_error(errno, std::generic_category(), "mount");
  }

  TempDir point_;
};

void AwaitFileSize(const fs::path& path, uintmax_t size) {
  for (std::error_code missing; fs::file_size(path, missing) < size || missing;)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

class FullDiskTest : public testing::TestWithParam<bool> {
 protected:
  Result<Db> Open(size_t memstore_size, bool read_only = false) const {
    return Db::Open(path_, {.read_only = read_only,
                            .family = FamilyOptions{.memstore_size = memstore_size},
                            .map_log = GetParam()});
  }

  void Write(const Db& db, uint64_t count) {
    for (; count > 0; --count) Must(WriteEntry(db, written_++));
  }

  void WriteUntilRefused(const Db& db, bool sync = false) {
    Status status;
    while ((status = WriteEntry(db, written_, {.sync = sync})).ok()) ++written_;
    EXPECT_ERROR(status, StatusCode::kNoSpace, {path_.native(), "No space left"});
    ExpectAllEntries(db);
  }

  void ExpectAllEntries(const Db& db) const { EXPECT_EQ(ReadEntries(db), FirstEntries(written_)); }

  // The very next write must work.
  void FreeAndResume(const Db& db) {
    disk_.Free();
    Write(db, 100);
    EXPECT_OK(db.Flush());
    EXPECT_OK(db.WaitForIdle());
    ExpectAllEntries(db);
  }

  const SmallDisk disk_;
  const fs::path path_ = disk_.path() / "db";
  uint64_t written_ = 0;
};

// A store into a mapped page for which there is no room would raise SIGBUS.
TEST_P(FullDiskTest, ItFillsBeneathAGrowingLog) {
  const Db db = Must(Open(64 << 20));
  Write(db, 1500);
  const bool mapped = ReadFile("/proc/self/maps").find(path_.native()) != std::string::npos;
  ASSERT_EQ(mapped, GetParam());
  ASSERT_OK(db.WaitForIdle());
  disk_.Fill();
  WriteUntilRefused(db);

  EXPECT_ERROR(db.Flush(), StatusCode::kNoSpace);
  EXPECT_ERROR(db.Compact(), StatusCode::kNoSpace);
  EXPECT_ERROR(db.Checkpoint(disk_.path() / "copy"), StatusCode::kNoSpace);
  BulkLoader loader = db.NewBulkLoader();
  ASSERT_OK(loader.Put("never", "there"));
  EXPECT_ERROR(loader.Finish(), StatusCode::kNoSpace);
  EXPECT_ERROR(db.Health(), StatusCode::kNoSpace);
  ExpectAllEntries(db);

  FreeAndResume(db);
  ASSERT_OK(db.Close());
  ExpectAllEntries(Must(Open(64 << 20)));
}

TEST_P(FullDiskTest, TheDatabaseFillsItAgainAndAgain) {
  const Db db = Must(Open(64 << 10));
  for (const uintmax_t spare_kib : {0U, 4U, 20U, 90U, 250U, 400U}) {
    SCOPED_TRACE(spare_kib);
    disk_.Fill(spare_kib << 10);
    WriteUntilRefused(db, /*sync=*/spare_kib == 20);
    FreeAndResume(db);
  }
  ASSERT_OK(db.Close());
  ExpectAllEntries(Must(Open(64 << 10)));
}

TEST_P(FullDiskTest, NoFileCanBeCreated) {
  const Db db = Must(Open(16 << 10));
  disk_.FillWithFiles();
  WriteUntilRefused(db);
  FreeAndResume(db);
}

TEST_P(FullDiskTest, ItStaysFullThroughACloseAndAnOpen) {
  {
    const Db db = Must(Open(64 << 20));
    Write(db, 1500);
    disk_.Fill();
    WriteUntilRefused(db);
    const Status closed = db.Close();
    EXPECT_TRUE(closed.ok() || closed.code() == StatusCode::kNoSpace) << closed.ToString();
  }
  disk_.Fill();
  ExpectAllEntries(Must(Open(64 << 20, /*read_only=*/true)));
  for (int round = 0; round < 20; ++round) {
    const Db db = Must(Open(64 << 20));
    WriteUntilRefused(db);
    EXPECT_OK(db.Close());
  }
  FreeAndResume(Must(Open(64 << 20)));
}

INSTANTIATE_TEST_SUITE_P(MappedLog, FullDiskTest, testing::Bool());

// The database itself has filled the disk, and nothing but it can make room.
class EmptyingTest : public testing::TestWithParam<size_t> {
 protected:
  EmptyingTest() {
    disk_.Fill(6 << 20);
    Open();
    Must(db_->Put("kept", "row"));
    Status status;
    while ((status = bulk_.Put(Key(written_), random_.Bytes(2000))).ok()) ++written_;
    EXPECT_ERROR(status, StatusCode::kNoSpace);
    disk_.Fill();
  }

  void Open() {
    db_ = Must(Db::Open(path_));
    bulk_ = Must(db_->OpenFamily("bulk", {.memstore_size = GetParam(), .file_size = 256 << 10}));
  }

  // The very next write must work, and much of the room must be back.
  void ExpectWritesResume(uint64_t rows_left) {
    for (uint64_t number = 0; number < 400; ++number)
      ASSERT_OK(db_->Put(Key(number), random_.Bytes(2000)));
    EXPECT_OK(db_->WaitForIdle());
    EXPECT_OK(db_->Health());
    ASSERT_OK(db_->Close());
    Open();
    EXPECT_EQ(Scan(db_->DefaultFamily()).size(), 401);
    EXPECT_EQ(Scan(bulk_).size(), rows_left);
    EXPECT_TRUE(FindsNoProblem(db_->Verify()));
  }

  const SmallDisk disk_;
  const fs::path path_ = disk_.path() / "db";
  Random random_{1};
  std::optional<Db> db_;
  Family bulk_;
  uint64_t written_ = 0;
};

TEST_P(EmptyingTest, ByClear) {
  ASSERT_OK(bulk_.Clear());
  ExpectWritesResume(0);
}

TEST_P(EmptyingTest, ByARangeDeleteAndACompaction) {
  ASSERT_OK(bulk_.DeleteRange(KeyRange::Before(Key(written_ - 10))));
  ASSERT_OK(bulk_.Compact());
  ExpectWritesResume(10);
}

TEST_P(EmptyingTest, ByDroppingTheFamily) {
  ASSERT_OK(db_->DropFamily("bulk"));
  ExpectWritesResume(0);
}

TEST_P(EmptyingTest, AfterAClose) {
  ASSERT_OK(db_->Close());
  Open();
  EXPECT_EQ(Scan(bulk_).size(), written_);
  ASSERT_OK(bulk_.Clear());
  ASSERT_OK(db_->Close());
  Open();
  ExpectWritesResume(0);
}

TEST_P(EmptyingTest, WhenSingleDeletesHaveUsedUpTheirShare) {
  ASSERT_OK(bulk_.Delete(Key(0)));
  Status status;
  while ((status = bulk_.Delete(random_.Bytes(3000))).ok()) {
  }
  EXPECT_ERROR(status, StatusCode::kNoSpace);
  disk_.Fill();
  ASSERT_OK(bulk_.Clear());
  ExpectWritesResume(0);
}

TEST_P(EmptyingTest, WhenRangeDeletesThatFreeNothingHaveUsedUpTheirShare) {
  const uint64_t memory = db_->GetStatistics()[Metric::kMemoryBytes];
  for (uint64_t number = 0; number < 100'000; ++number) {
    const std::string begin = Key(number % 20) + random_.Bytes(500);
    if (!bulk_.DeleteRange(KeyRange::Between(begin, begin + "z")).ok()) break;
    std::ignore = bulk_.Put("refused", std::string(1 << 20, 'x'));
  }
  EXPECT_LT(db_->GetStatistics()[Metric::kMemoryBytes], memory + (16 << 20));
  ASSERT_OK(db_->Close());
  Open();
  ASSERT_OK(bulk_.Clear());
  ExpectWritesResume(0);
}

// With the first size the rows are mostly in tables, and with the second they are all in the log.
INSTANTIATE_TEST_SUITE_P(MemstoreSize, EmptyingTest, testing::Values(512 << 10, 64 << 20));

TEST(EmptyingByMergeTest, SingleDeletesOfLargeValuesAndACompactionMakeRoom) {
  const SmallDisk disk;
  const Db db = Must(Db::Open(disk.path() / "db"));
  Random random(1);
  for (uint64_t number = 0; number < 30; ++number)
    ASSERT_OK(db.Put(Key(number), random.Bytes(100'000)));
  ASSERT_OK(db.Compact());
  ASSERT_OK(db.WaitForIdle());
  disk.Fill();
  for (uint64_t number = 0; number < 30; ++number) ASSERT_OK(db.Delete(Key(number)));
  EXPECT_ERROR(db.Put("key", random.Bytes(1'000'000)), StatusCode::kNoSpace);
  ASSERT_OK(db.Compact());
  EXPECT_OK(db.Put("key", random.Bytes(1'000'000)));
}

TEST(EmptyingSharedLogsTest, TheWritesOfASmallFamilyAreFlushedSoThatTheLogsCanGo) {
  const SmallDisk disk;
  const Db db = Must(Db::Open(disk.path() / "db"));
  const Family bulk = Must(db.OpenFamily("bulk"));
  Random random(1);
  for (uint64_t number = 0; number < 100; ++number)
    ASSERT_OK(db.Put(Key(number), random.Bytes(2000)));
  for (uint64_t number = 0; bulk.Put(Key(number), random.Bytes(20'000)).ok(); ++number) {
    // The reserve grows in the background, and a busy machine may let this loop outrun that.
    if (number == 300) AwaitFileSize(disk.path() / "db/RESERVE-2", 512 << 10);
  }
  disk.Fill();
  ASSERT_OK(db.DropFamily("bulk"));
  EXPECT_OK(db.Put("key", random.Bytes(1'000'000)));
  EXPECT_EQ(Scan(db.DefaultFamily()).size(), 101);
}

TEST(EmptyingAfterACrashTest, LogsThatCannotBeFlushedAreKeptUntilTheyCanBe) {
  const SmallDisk disk;
  const fs::path path = disk.path() / "db";
  ChildProcess writer([&](const ChildProcess::Report& report) {
    const Db db = Must(Db::Open(path));
    for (uint64_t number = 0; number < 3000; ++number) Must(WriteEntry(db, number));
    report(1);
    pause();
  });
  ASSERT_TRUE(writer.NextReport());
  ASSERT_TRUE(writer.Kill());
  disk.Fill();
  const Db db = Must(Db::Open(path));
  EXPECT_EQ(ReadEntries(db), FirstEntries(3000));
  ASSERT_OK(db.DropFamily(kMirrorFamilyName));
  ASSERT_OK(db.Clear());
  ASSERT_OK(db.Put("key", "value"));
  ASSERT_OK(db.Close());
  EXPECT_TRUE(Holds(Must(Db::Open(path)).DefaultFamily(), {{"key", "value"}}));
}

TEST(MountPointTest, ACheckpointFillsANewDiskThoughTheOneAroundItIsFull) {
  const SmallDisk disk;
  const Db db = Must(Db::Open(disk.path() / "db"));
  for (uint64_t number = 0; number < 200; ++number) ASSERT_OK(WriteEntry(db, number));
  ASSERT_OK(db.Flush());
  const fs::path point = disk.path() / "backup";
  fs::create_directory(point);
  ASSERT_EQ(mount("tmpfs", point.c_str(), "tmpfs", 0, "size=4m"), 0);
  disk.Fill();
  ASSERT_OK(db.Checkpoint(point));
  EXPECT_EQ(ReadEntries(Must(Db::Open(point))), FirstEntries(200));
}

TEST(MountPointTest, ACheckpointFillsABindMountOfTheSameDisk) {
  const SmallDisk disk;
  const Db db = Must(Db::Open(disk.path() / "db"));
  ASSERT_OK(WriteEntry(db, 0));
  for (const char* name : {"volume", "point"}) fs::create_directory(disk.path() / name);
  ASSERT_EQ(mount((disk.path() / "volume").c_str(), (disk.path() / "point").c_str(), nullptr,
                  MS_BIND, nullptr),
            0);
  ASSERT_OK(db.Checkpoint(disk.path() / "point"));
  EXPECT_EQ(ReadEntries(Must(Db::Open(disk.path() / "volume"))), FirstEntries(1));
}

TEST(ReadOnlyMountTest, ACrashedDatabaseCanBeReadAndCopied) {
  const TempDir elsewhere;
  const Db source = Must(Db::Open(elsewhere.path() / "source"));
  for (uint64_t number = 0; number < 200; ++number) {
    ASSERT_OK(WriteEntry(source, number));
    if (number == 100) {
      ASSERT_OK(source.Flush());
      ASSERT_OK(source.WaitForIdle());
    }
  }
  const SmallDisk disk;
  FolderImage image = ReadFolder(elsewhere.path() / "source");
  WriteFolder(disk.path() / "whole", image);
  ASSERT_EQ(image.erase("LOCK"), 1);
  WriteFolder(disk.path() / "unlocked", image);
  disk.MakeReadOnly();

  for (const char* name : {"whole", "unlocked"}) {
    SCOPED_TRACE(name);
    EXPECT_ERROR(Db::Open(disk.path() / name), StatusCode::kReadOnly, {disk.path().native()});
    const Db db = Must(Db::Open(disk.path() / name, {.read_only = true}));
    EXPECT_EQ(ReadEntries(db), FirstEntries(200));
    // No link can cross file systems, so the tables are copied.
    ASSERT_OK(db.Checkpoint(elsewhere.path() / name));
    EXPECT_EQ(ReadEntries(Must(Db::Open(elsewhere.path() / name))), FirstEntries(200));
  }
}

}  // namespace
}  // namespace tamis::test
