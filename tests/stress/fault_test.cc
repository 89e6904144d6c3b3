// Single faults that are rare among random ones, each set up by hand.

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "db/version/manifest.h"
#include "table/piece.h"
#include "tests/stress/world.h"
#include "tests/support/assertions.h"
#include "tests/support/ledger.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

class FaultTest : public testing::Test {
 protected:
  using Kind = SimulatedFault::Kind;
  using Effect = SimulatedFault::Effect;

  FaultTest() { Must(writer_.Open("/db", {.family = ManualFamily()})); }

  const Db& db() const { return writer_.db(); }

  // Writes entries 0 to 2, and then fails the sync of entry 3, losing pages of the log.
  void FailALogSync() {
    for (uint64_t number = 0; number < 3; ++number) Must(WriteEntry(db(), number));
    writer_.files().Intercept([](const FileCall& call) {
      return call.Is(FileOp::kSync, ".log") ? SimulatedFault{Kind::kIoError, Effect::kPartAndEvict}
                                            : SimulatedFault();
    });
    EXPECT_ERROR(WriteEntry(db(), 3, {.sync = true}), StatusCode::kIoError, {".log"});
    writer_.files().Intercept(nullptr);
  }

  void ExpectAfterPowerLoss(const Entries& entries) {
    EXPECT_EQ(writer_.files().uses_after_failed_sync(), 0);
    for (int i = 0; i < 20; ++i) {
      Process process(world_, disk_->AfterPowerLoss(world_.random));
      ASSERT_OK(process.Open("/db", {}));
      EXPECT_EQ(ReadEntries(process.db()), entries);
    }
  }

  // What a read-only open finds if the writer does `work` each time that it opens a log.
  Contents ReadBeside(const std::function<void()>& work) {
    Process reader(world_, disk_);
    reader.files().Intercept([&](const FileCall& call) {
      if (call.Is(FileOp::kOpen, ".log")) work();
      return SimulatedFault();
    });
    Must(reader.Open("/db", {.read_only = true}));
    return reader.ReadAll();
  }

  StressTotals totals_;
  World world_{1, totals_};
  const std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  Process writer_{world_, disk_};
};

TEST_F(FaultTest, WritesResumeAfterAFailedLogSync) {
  FailALogSync();
  EXPECT_ERROR(db().Health(), StatusCode::kIoError, {".log"});
  ASSERT_OK(WriteEntry(db(), 4, {.sync = true}));
  EXPECT_OK(db().Health());
  EXPECT_EQ(ReadEntries(db()), (Entries{0, 1, 2, 4}));
  ExpectAfterPowerLoss({0, 1, 2, 4});
}

TEST_F(FaultTest, AFailedLogIsReplacedUnaskedOnceThereIsRoom) {
  FailALogSync();
  disk_->set_capacity(disk_->used());
  EXPECT_ERROR(WriteEntry(db(), 4), StatusCode::kNoSpace);
  EXPECT_EQ(ReadEntries(db()), FirstEntries(3));
  disk_->set_capacity(SimulatedDisk::kUnlimited);
  writer_.executor().Sleep(std::chrono::minutes(1));
  EXPECT_OK(db().Health());
  ExpectAfterPowerLoss(FirstEntries(3));
}

TEST_F(FaultTest, ACloseSavesWhatAFailedLogSyncLost) {
  FailALogSync();
  ASSERT_OK(db().Close());
  ExpectAfterPowerLoss(FirstEntries(3));
}

TEST_F(FaultTest, ACloseThatCannotSaveItSaysSo) {
  FailALogSync();
  disk_->set_capacity(disk_->used());
  EXPECT_ERROR(db().Close(), StatusCode::kIoError, {".log"});
  EXPECT_ERROR(db().Close(), StatusCode::kIoError, {".log"});
}

TEST_F(FaultTest, ATableThatLeftNoRoomForItsCommitIsDeleted) {
  PutAll(db().DefaultFamily(), NumberedRows(100));
  writer_.files().Intercept([&](const FileCall& call) {
    if (call.Is(FileOp::kSync, ".sst")) disk_->set_capacity(disk_->used());
    return SimulatedFault();
  });
  EXPECT_ERROR(db().Flush(), StatusCode::kNoSpace, {"MANIFEST"});
  writer_.files().Intercept(nullptr);
  // Less than the flush waits before it tries again.
  writer_.executor().Sleep(std::chrono::milliseconds(50));
  EXPECT_GT(disk_->room(), 1000);
  EXPECT_OK(db().Put(Key(100), Value(100)));
  EXPECT_TRUE(Holds(db().DefaultFamily(), NumberedRows(101)));
}

TEST_F(FaultTest, CompactReturnsWhenDeadTablesCannotBeDropped) {
  PutAndFlush(db().DefaultFamily(), NumberedRows(100));
  {
    const Snapshot keeps_them_alive = db().GetSnapshot();
    ASSERT_OK(db().Clear());
    ASSERT_OK(db().Flush());
  }
  writer_.files().Intercept([](const FileCall& call) {
    return SimulatedFault{call.Is(FileOp::kAppend) ? Kind::kNoSpace : Kind::kNone};
  });
  EXPECT_ERROR(db().Compact(), StatusCode::kNoSpace, {"MANIFEST"});
  writer_.files().Intercept(nullptr);
  ASSERT_OK(db().Compact());
  EXPECT_TRUE(Must(db().ListFiles()).empty());
}

TEST_F(FaultTest, NoDatabaseIsMadeInAFolderWhoseNameWasNeverSynced) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    Process process(world_, disk_);
    process.files().Intercept([](const FileCall& call) {
      const bool of_root = call.Is(FileOp::kSyncDirectory) && call.path == "/";
      return SimulatedFault{of_root ? Kind::kIoError : Kind::kNone};
    });
    EXPECT_ERROR(process.Open("/new/folders/db", {}), StatusCode::kIoError);
  }
}

TEST_F(FaultTest, AFolderThatCannotBeListedIsNotTakenForAMissingDatabase) {
  Process process(world_, disk_);
  int listings = 0;
  process.files().Intercept([&](const FileCall& call) {
    const bool fails = call.Is(FileOp::kListDirectory) && ++listings > 1;
    return SimulatedFault{fails ? Kind::kTooManyFiles : Kind::kNone};
  });
  EXPECT_ERROR(process.Open("/new/db", {}), StatusCode::kIoError, {"Too many"});
}

TEST_F(FaultTest, AReaderHasEveryBulkLoadBeforeTheWritesThatItSees) {
  const Family loaded = Must(db().OpenFamily("loaded", ManualFamily()));
  uint64_t number = 0;
  const Contents found = ReadBeside([&] {
    BulkLoader loader = loaded.NewBulkLoader();
    Must(loader.Put(Key(++number), ""));
    Must(loader.Finish());
    Must(db().Put(Key(number), ""));
  });
  ASSERT_FALSE(found.at("default").rows.empty());
  for (const auto& [key, row] : found.at("default").rows)
    EXPECT_TRUE(found.at("loaded").rows.contains(key));
}

TEST_F(FaultTest, AReaderOpensBesideAWriterThatKeepsReplacingFamilies) {
  uint64_t number = 0;
  ASSERT_OK(db().OpenFamily(Key(number)));
  const Contents found = ReadBeside([&] {
    Must(db().DropFamily(Key(number)));
    Must(Must(db().OpenFamily(Key(++number))).Put("key", "value"));
    Must(db().Put("family", Key(number)));
  });
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found.at(found.at("default").rows.at("family").value).rows.size(), 1);
}

TEST_F(FaultTest, AReaderThatCannotLookAgainDoesNotCallTheWritersProgressDamage) {
  Process reader(world_, disk_);
  bool overtaken = false;
  reader.files().Intercept([&](const FileCall& call) {
    if (call.Is(FileOp::kListDirectory) && !std::exchange(overtaken, true)) {
      PutAndFlush(db().DefaultFamily(), NumberedRows(1));
      Must(db().Put("in", "a later log"));
    }
    const bool fails = overtaken && call.Is(FileOp::kOpen, "MANIFEST");
    return SimulatedFault{fails ? Kind::kTooManyFiles : Kind::kNone};
  });
  EXPECT_ERROR(reader.Open("/db", {.read_only = true}), StatusCode::kIoError, {"Too many"});
}

TEST(ThreadedFaultTest, WritersGoOnWhileLogSyncsFail) {
  constexpr uint64_t kThreads = 3;
  constexpr uint64_t kEntriesEach = 60;
  std::atomic<uint64_t> syncs = 0;
  TestDb db({.family = TinyFamily()}, Scheduling::kThreaded);
  ASSERT_OK(WriteEntry(*db, 0));
  db.files().Intercept([&](const FileCall& call) {
    const bool fails = call.Is(FileOp::kSync, ".log") && call.synced_bytes > 0 && ++syncs % 5 == 0;
    return fails ? InjectedError(StatusCode::kNoSpace, call) : Status();
  });
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (uint64_t first = 1; first <= kThreads; ++first) {
      threads.emplace_back([&db, first] {
        for (uint64_t number = first; number <= kThreads * kEntriesEach;) {
          const Status status = WriteEntry(*db, number, {.sync = number % 2 == 0});
          if (status.ok()) {
            number += kThreads;
          } else {
            ASSERT_ERROR(status, StatusCode::kNoSpace);
          }
        }
      });
    }
  }
  ASSERT_OK(db.Crash());
  EXPECT_GE(syncs, 10);
  EXPECT_EQ(db.files().syncs_retried(), 0);
  EXPECT_EQ(ReadEntries(*db), FirstEntries(kThreads * kEntriesEach + 1));
}

TEST(DamageMessageTest, RowsOutOfOrderAreBlamedOnTheTableThatHoldsThem) {
  TestDb db({.family = FamilyOptions{.compression = Compression::kNone, .auto_compaction = false}});
  PutAndFlush(db->DefaultFamily(), {{"bbbb", ""}, {"mmmm", ""}, {"tttt", ""}});
  const std::string table = Must(db->ListFiles()).at(0).name;
  PutAndFlush(db->DefaultFamily(), {{"aaaa", ""}, {"yyyy", ""}});
  ASSERT_OK(db->Close());

  // The first page gets a wrong key under a right checksum.
  const uint64_t file_id =
      Must(internal::ReadManifest(db.files(), db.path())).state.tables.begin()->second.file_id;
  FolderImage image = db.Photograph();
  std::string& bytes = image.at(table);
  size_t size = internal::kPieceTrailerSize;
  while (!internal::Piece::Check(bytes.substr(0, size), file_id, 0))
    ASSERT_LT(++size, bytes.size());
  std::string page = bytes.substr(0, size - internal::kPieceTrailerSize);
  page.replace(page.find("mmmm"), 4, "wwww");
  internal::Buffer piece;
  internal::AppendPiece(piece, page, Compression::kNone, file_id, 0);
  bytes.replace(0, size, piece.view());

  ASSERT_OK(db.ReopenFrom(image));
  EXPECT_ERROR(db->Compact(), StatusCode::kCorruption, {table + " at offset 0", "out of order"});
}

TEST(DamageMessageTest, AMissingManifestIsNamedAsAnyDamageIs) {
  TestDb db;
  FolderImage image = db.Photograph();
  image.erase("MANIFEST");
  EXPECT_ERROR(db.ReopenFrom(image), StatusCode::kCorruption, {"MANIFEST at offset 0", "missing"});
}

}  // namespace
}  // namespace tamis::test
