#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/child_process.h"
#include "tests/support/rows.h"
#include "tests/support/sanitizers.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

std::set<std::string> TablesOf(const Db& db) {
  std::set<std::string> names;
  for (const FileInfo& file : Must(db.ListFiles())) names.insert(file.name);
  return names;
}

std::set<std::string> TablesIn(const TestDb& db) {
  const std::vector<std::string> names = NamesEndingIn(db.path(), ".sst");
  return {names.begin(), names.end()};
}

TEST(ReadOnlyTest, RefusesEveryWriteAndChangesNoFile) {
  TestDb db;
  PutAndFlush(db->DefaultFamily(), NumberedRows(50));
  PutAll(db->DefaultFamily(), NumberedRows(50, 50));
  FolderImage image = db.Photograph();
  image["000099.sst"] = "left by a crash";
  for (const bool with_lock_file : {true, false}) {
    if (!with_lock_file) image.erase("LOCK");
    db.options() = {.read_only = true, .family = TinyFamily()};
    ASSERT_OK(db.ReopenFrom(image));
    EXPECT_TRUE(Holds(db->DefaultFamily(), NumberedRows(100)));
    for (const Status& status :
         {db->Put("k", "v"), db->Delete("k"), db->PutIfAbsent(Key(1), "v").status(), db->Clear(),
          db->Write({}, {.sync = true}), db->Flush(), db->Compact(),
          db->NewBulkLoader().Put("k", "v"), db->NewBulkLoader().Finish()}) {
      EXPECT_ERROR(status, StatusCode::kReadOnly, {"opened read-only"});
    }
    EXPECT_ERROR(db->OpenFamily("new"), StatusCode::kNotFound);
    EXPECT_TRUE(Must(db->OpenFamily("default", TinyFamily())).options() == FamilyOptions());
    static_cast<void>(db->GetSnapshot());
    EXPECT_OK(db->WaitForIdle());
    EXPECT_OK(db->Health());
    db.StayIdle();
    ASSERT_OK(db->Close());
    EXPECT_ERROR(db->Put("k", "v"), StatusCode::kClosed);
    EXPECT_TRUE(db.Photograph() == image);
  }
}

TEST(ReadOnlyTest, CreatesNoDatabaseAndReportsDamage) {
  const TempDir folder;
  EXPECT_ERROR(Db::Open(folder.path() / "typo", {.read_only = true}), StatusCode::kNotFound,
               {"no database", "typo"});
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));

  TestDb db;
  for (uint64_t n = 0; n < 10; ++n) ASSERT_OK(db->Put(Key(n), Value(n), {.sync = true}));
  FolderImage image = db.Photograph();
  const std::string log = NamesEndingIn(db.path(), ".log").front();
  FlipBit(image[log], 200);
  db.options().read_only = true;
  EXPECT_ERROR(db.ReopenFrom(image), StatusCode::kCorruption, {log, "offset"});
}

TEST(ReadOnlyTest, TheWriterHoldsBackOnlyItsTablesAlsoAcrossAReopen) {
  TestDb db({.family = ManualFamily()});
  const Rows rows = FlushOverlappingRuns(db->DefaultFamily(), 3, 100);
  const Db reader = Must(Db::Open(db.path(), {.read_only = true, .max_open_files = 1}));
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < 3; ++i) {
      ASSERT_OK(db->Put(Key(0), "changed"));
      ASSERT_OK(db->Compact());
    }
    std::set<std::string> needed = TablesOf(reader);
    needed.merge(TablesOf(*db));
    EXPECT_EQ(TablesIn(db), needed);
    EXPECT_LE(NamesEndingIn(db.path(), ".log").size(), 2);
    EXPECT_TRUE(Holds(reader.DefaultFamily(), rows, {.fill_cache = false}));
    ASSERT_OK(db.Reopen());
  }
  ASSERT_OK(reader.Close());
  db.StayIdle();
  EXPECT_EQ(TablesIn(db), TablesOf(*db));
}

TEST(ReadOnlyTest, AKilledReaderHoldsNothing) {
  TestDb db({.family = ManualFamily()});
  FlushOverlappingRuns(db->DefaultFamily(), 3, 100);
  ChildProcess child([&](const ChildProcess::Report& report) {
    const Db reader = Must(Db::Open(db.path(), {.read_only = true}));
    report(Scan(reader.DefaultFamily()).size());
    std::this_thread::sleep_for(std::chrono::hours(1));
  });
  ASSERT_EQ(child.NextReport(), 300);
  ASSERT_OK(db->Compact());
  EXPECT_EQ(TablesIn(db).size(), 4);
  child.Kill();
  db.StayIdle();
  EXPECT_EQ(TablesIn(db).size(), 1);
}

// Each batch writes its number to both families, and under a key of its own.
void WriteNumber(const Db& db, const Family& other, uint64_t number, bool sync) {
  WriteBatch batch;
  batch.Put("last", std::to_string(number));
  batch.Put(other, "last", std::to_string(number));
  batch.Put(Key(number % 500), Value(number));
  Must(db.Write(batch, {.sync = sync}));
}

void ExpectPrefixOfNumbers(const Db& reader, uint64_t acknowledged) {
  const std::optional<std::string> last = Must(reader.Get("last"));
  ASSERT_EQ(Must(Must(reader.FindFamily("other")).Get("last")), last);
  const uint64_t count = std::stoull(last.value());
  ASSERT_GE(count, acknowledged);
  Rows rows = {{"last", *last}};
  for (uint64_t n = count; n > 0 && n + 500 > count; --n) rows[Key(n % 500)] = Value(n);
  ASSERT_TRUE(Holds(reader.DefaultFamily(), rows));
}

// The writer does a whole round of its work between any two file calls of the reader.
TEST(ReadOnlyTest, OpensWhateverTheWriterDoesAtEachOfItsSteps) {
  for (int work = 0; work < 4; ++work) {
    for (uint64_t moment = 0, calls = 1; moment < calls; ++moment) {
      SCOPED_TRACE("work " + std::to_string(work) + " at call " + std::to_string(moment));
      TestDb db({.family = ManualFamily()});
      uint64_t number = 0;
      const auto write = [&](bool sync) {
        WriteNumber(*db, Must(db->OpenFamily("other")), ++number, sync);
      };
      write(false);
      ASSERT_OK(db->Flush());
      write(false);
      const auto files = std::make_shared<WatchedFileSystem>();
      calls = 0;
      files->Intercept([&](const FileCall& /*call*/) {
        if (calls++ != moment) return Status();
        write(false);
        if (work == 1) Must(db->Compact());
        if (work == 2) Must(db.Reopen());
        if (work == 3) {
          Must(Must(db->FindFamily("other")).Flush());
          Must(db->Compact());
        }
        write(true);
        return Status();
      });
      const Db reader = Must(Db::Open(db.path(), {.read_only = true, .file_system = files}));
      files->Intercept(nullptr);
      ASSERT_OK(db->Compact());
      ASSERT_NO_FATAL_FAILURE(ExpectPrefixOfNumbers(reader, 2));
    }
  }
}

TEST(ReadOnlyTest, AWriterThatIsAlwaysALogAheadCannotKeepItOut) {
  TestDb db({.family = ManualFamily()});
  const Family other = Must(db->OpenFamily("other"));
  uint64_t number = 1;
  WriteNumber(*db, other, number, false);
  const auto files = std::make_shared<WatchedFileSystem>();
  files->Intercept([&](const FileCall& call) {
    for (int i = 0; i < 3 && call.op == FileOp::kListDirectory; ++i) {
      Must(db->Flush());
      WriteNumber(*db, other, ++number, false);
    }
    return Status();
  });
  const Db reader = Must(Db::Open(db.path(), {.read_only = true, .file_system = files}));
  EXPECT_EQ(files->calls(FileOp::kListDirectory), 1);
  ExpectPrefixOfNumbers(reader, 1);
}

TEST(ReadOnlyTest, AgainAndAgainBesideABusyWriter) {
  for (const size_t memstore_size : {size_t{8} << 10, size_t{2} << 20}) {
    TestDb db({.family = FamilyOptions{.memstore_size = memstore_size, .file_size = 4 << 10},
               .file_system = FileSystem::Default()},
              Scheduling::kThreaded);
    const Family other = Must(db->OpenFamily("other", db->options()));
    WriteNumber(*db, other, 1, false);
    std::atomic<uint64_t> acknowledged = 1;
    const std::jthread writer([&](const std::stop_token& stop) {
      for (uint64_t n = 2; !stop.stop_requested(); acknowledged = n++)
        WriteNumber(*db, other, n, n % 3000 < 3);
    });
    for (int open = 0; open < (kSanitized ? 10 : 50); ++open) {
      const uint64_t before = acknowledged;
      ASSERT_NO_FATAL_FAILURE(
          ExpectPrefixOfNumbers(Must(Db::Open(db.path(), {.read_only = true})), before));
    }
  }
}

TEST(ReadOnlyOpen, AWriteThatTheLogLosesIsFoundInTheTableThatReplacesIt) {
  TestDb db;
  ASSERT_OK(db->Put("key", "value"));
  const auto files = std::make_shared<WatchedFileSystem>();
  bool replaced = false;
  files->Intercept([&](const FileCall& call) {
    if (call.Is(FileOp::kOpen, ".log") && !std::exchange(replaced, true)) {
      Must(db->Flush());
      constexpr size_t kLogHeaderSize = 24;
      std::filesystem::resize_file(call.path, kLogHeaderSize);
    }
    return Status();
  });
  const Db reader = Must(Db::Open(db.path(), {.read_only = true, .file_system = files}));
  EXPECT_TRUE(replaced);
  EXPECT_EQ(Must(reader.Get("key")), "value");
}

}  // namespace
}  // namespace tamis::test
