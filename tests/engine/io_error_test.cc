// File calls fail. The engine says so, goes on where it safely can, and loses nothing.

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <ostream>
#include <string>
#include <string_view>

#include "tests/support/assertions.h"
#include "tests/support/ledger.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

// Longer than any timer that retries background work.
constexpr std::chrono::minutes kRetryTime{2};

// Entries, flushes and compactions through a file system that may fail, with a record of what the
// engine promised on the way.
class Workload {
 public:
  static constexpr uint64_t kEntries = 24;

  Workload() {
    db_.options().logger = [this](LogLevel level, std::string_view) {
      if (level != LogLevel::kInfo) reported_ = true;
    };
    Must(WriteEntry(*db_, 0, {.sync = true}));
    Must(db_->Close());
  }

  TestDb& db() { return db_; }
  // Whether a call failed or the logger was warned.
  bool reported() const { return reported_; }

  bool Open() { return Note(db_.Reopen()); }
  void Close() { Note(db_->Close()); }

  // Writes the next entry, with some background work. Says whether all of that succeeded.
  bool Step() {
    const uint64_t number = next_++;
    const bool sync = number % 4 == 0;
    bool fine = Note(WriteEntry(*db_, number, {.sync = sync}));
    if (fine) acknowledged_.insert(number);
    if (fine && sync) durable_ = acknowledged_;
    if (number % 6 == 0) fine &= Note(db_->Flush());
    if (number % 15 == 0) fine &= Note(db_->Compact());
    db_.executor().Step();
    return fine;
  }

  bool done() const { return next_ > kEntries; }

  void ExpectExactlyTheAcknowledged() { EXPECT_EQ(ReadEntries(*db_), acknowledged_); }

  // After a reopen a failed write may be there too.
  void ExpectSurvivors(bool unsynced_may_be_lost) {
    const Entries entries = ReadEntries(*db_);
    EXPECT_TRUE(std::ranges::includes(entries, unsynced_may_be_lost ? durable_ : acknowledged_))
        << testing::PrintToString(entries) << " of " << testing::PrintToString(acknowledged_);
  }

 private:
  bool Note(const Status& status) {
    if (status.ok()) return true;
    reported_ = true;
    EXPECT_TRUE(status.code() == StatusCode::kNoSpace || status.code() == StatusCode::kIoError)
        << status.ToString();
    return false;
  }

  bool reported_ = false;
  uint64_t next_ = 1;
  Entries acknowledged_ = {0};
  Entries durable_ = {0};
  TestDb db_{{.family = FamilyOptions{.memstore_size = 2 << 10}, .map_log = false}};
};

// Fills the disk at append number `fatal`, which is cut short. False if there were not that many.
bool RunOutOfSpaceAt(uint64_t fatal) {
  Workload workload;
  TestDb& db = workload.db();
  uint64_t appends = 0;
  db.files().Intercept([&](const FileCall& call) {
    if (call.op == FileOp::kAppend) ++appends;
    const bool needs_space = call.op == FileOp::kAppend || call.op == FileOp::kCreate;
    return needs_space && appends > fatal ? InjectedError(StatusCode::kNoSpace, call) : Status();
  });
  const bool opened = workload.Open();
  if (opened) {
    while (!workload.done() && appends <= fatal) workload.Step();
    if (appends <= fatal) return false;
    for (int i = 0; i < 3; ++i) EXPECT_FALSE(workload.Step());
    workload.ExpectExactlyTheAcknowledged();
  }

  db.files().Intercept(nullptr);
  if (!opened) Must(db.Reopen());
  db.executor().Sleep(kRetryTime);
  for (int i = 0; i < 7; ++i) EXPECT_TRUE(workload.Step());
  EXPECT_OK(db->WaitForIdle());
  workload.ExpectExactlyTheAcknowledged();
  EXPECT_EQ(NamesEndingIn(db.path(), ".sst").size(), db.metric(Metric::kFiles));
  Must(db.Crash());
  workload.ExpectSurvivors(false);
  return true;
}

TEST(IoErrorTest, WritesResumeAfterTheDiskWasFullAtAnyAppend) {
  uint64_t fatal = 0;
  for (; !HasFailure(); ++fatal) {
    SCOPED_TRACE("append " + std::to_string(fatal));
    if (!RunOutOfSpaceAt(fatal)) break;
  }
  EXPECT_GT(fatal, Workload::kEntries);
}

struct Fault {
  std::string name;
  FileOp op;
  // The file loses what no sync had covered, as Linux may do after a failed write-back.
  bool drops_data = false;
};

void PrintTo(const Fault& fault, std::ostream* out) { *out << fault.name; }

// Fails call number `fatal` of its kind, and no other. False if there were not that many.
bool FailOnce(const Fault& fault, uint64_t fatal) {
  Workload workload;
  TestDb& db = workload.db();
  uint64_t calls = 0;
  std::filesystem::path victim;
  db.files().Intercept([&](const FileCall& call) {
    if (call.op != fault.op || calls++ != fatal) return Status();
    victim = call.path;
    // The manifest is written under one name and then renamed.
    if (!std::filesystem::exists(victim)) victim.replace_extension();
    if (fault.drops_data) std::filesystem::resize_file(victim, call.synced_bytes);
    return InjectedError(StatusCode::kIoError, call);
  });
  if (workload.Open()) {
    while (!workload.done()) workload.Step();
    db.executor().Sleep(kRetryTime);
    if (fault.op != FileOp::kOpen && fault.op != FileOp::kRead) {
      workload.ExpectExactlyTheAcknowledged();
    }
    workload.Close();
  }
  db.files().Intercept(nullptr);
  if (calls <= fatal) return false;

  SCOPED_TRACE(victim.filename().string());
  EXPECT_TRUE(workload.reported());
  EXPECT_EQ(db.files().syncs_retried(), 0);
  EXPECT_EQ(db.files().open_files(), 0);
  EXPECT_OK(db.Reopen());
  workload.ExpectSurvivors(fault.drops_data);
  EXPECT_TRUE(workload.Step());
  return true;
}

class SingleFaultTest : public testing::TestWithParam<Fault> {};

TEST_P(SingleFaultTest, AtAnyCallIsReportedAndLosesNothing) {
  uint64_t fatal = 0;
  for (; !HasFailure(); ++fatal) {
    SCOPED_TRACE("call " + std::to_string(fatal));
    if (!FailOnce(GetParam(), fatal)) break;
  }
  EXPECT_GT(fatal, 0);
}

INSTANTIATE_TEST_SUITE_P(
    Calls, SingleFaultTest,
    testing::Values(Fault{"Sync", FileOp::kSync}, Fault{"SyncDroppingData", FileOp::kSync, true},
                    Fault{"Close", FileOp::kClose},
                    Fault{"CloseDroppingData", FileOp::kClose, true},
                    Fault{"SyncDirectory", FileOp::kSyncDirectory},
                    Fault{"Append", FileOp::kAppend}, Fault{"Create", FileOp::kCreate},
                    Fault{"Rename", FileOp::kRename}, Fault{"Remove", FileOp::kRemove},
                    Fault{"Open", FileOp::kOpen}, Fault{"Read", FileOp::kRead},
                    Fault{"Size", FileOp::kSize}, Fault{"List", FileOp::kListDirectory}),
    testing::PrintToStringParamName());

TEST(IoErrorTest, WhileFlushesFailWaitersGetTheErrorAndMemoryIsBounded) {
  TestDb db({.family = TinyFamily()});
  db.files().Fail(FileOp::kAppend, ".sst", StatusCode::kNoSpace);
  uint64_t written = 0;
  Status status;
  while (written < 10'000 && (status = db->Put(Key(written), Value(written))).ok()) ++written;
  EXPECT_ERROR(status, StatusCode::kNoSpace, {".sst"});
  EXPECT_ERROR(db->Flush(), StatusCode::kNoSpace);
  EXPECT_ERROR(db->Compact(), StatusCode::kNoSpace);
  EXPECT_ERROR(db->WaitForIdle(), StatusCode::kNoSpace);
  EXPECT_TRUE(Holds(db->DefaultFamily(), NumberedRows(written)));

  db.files().Intercept(nullptr);
  db.executor().Sleep(kRetryTime);
  EXPECT_EQ(db.metric(Metric::kFileRows), written);
  EXPECT_OK(db->Put(Key(written), Value(written)));
}

TEST(IoErrorTest, AFailedDropDoesNotTakeLaterWritesWithIt) {
  TestDb db;
  const Family family = Must(db->OpenFamily("kept"));
  // The file is still known by the name that it was created with.
  db.files().Fail(FileOp::kSync, "MANIFEST.tmp", StatusCode::kIoError);
  EXPECT_ERROR(db->DropFamily("kept"), StatusCode::kIoError);
  db.files().Intercept(nullptr);
  ASSERT_OK(family.Put("key", "value", {.sync = true}));
  ASSERT_OK(db.Crash());
  EXPECT_TRUE(Holds(Must(db->FindFamily("kept")), {{"key", "value"}}));
}

TEST(IoErrorTest, AHalfWrittenTableThatFilledTheDiskDoesNotStopTheOpen) {
  TestDb db;
  ASSERT_OK(db->Put("key", "value"));
  FolderImage image = db.Photograph();
  image["000099.sst"] = "the last of the space";
  db.files().Intercept([leftover = db.path() / "000099.sst"](const FileCall& call) {
    const bool full = call.Is(FileOp::kAppend) && std::filesystem::exists(leftover);
    return full ? InjectedError(StatusCode::kNoSpace, call) : Status();
  });
  ASSERT_OK(db.ReopenFrom(image));
  EXPECT_TRUE(Holds(db->DefaultFamily(), {{"key", "value"}}));
}

TEST(IoErrorTest, AFailedLogWriteNeverClaimsThatNothingWasWritten) {
  for (const FileOp op : {FileOp::kAppend, FileOp::kSync}) {
    TestDb db;
    db.files().Fail(op, ".log", StatusCode::kReadOnly);
    EXPECT_ERROR(db->Put("key", "value", {.sync = true}), StatusCode::kIoError);
  }
}

TEST(IoErrorTest, AFailedReadIsAnErrorAndIsNotRemembered) {
  for (const FileOp op : {FileOp::kOpen, FileOp::kRead}) {
    TestDb db({.max_open_files = 1, .family = ManualFamily()});
    const Rows rows = FlushOverlappingRuns(db->DefaultFamily(), 3, 100);
    ASSERT_OK(db.Reopen());
    db.files().Fail(op, ".sst", StatusCode::kIoError);
    std::string value = "untouched";
    EXPECT_ERROR(db->GetInto(Key(8), value), StatusCode::kIoError, {".sst"});
    EXPECT_EQ(value, "untouched");
    Iterator it = db->NewIterator();
    EXPECT_FALSE(it.Valid());

    db.files().Intercept(nullptr);
    it.SeekToFirst();
    EXPECT_FALSE(it.Valid());
    EXPECT_ERROR(it.status(), StatusCode::kIoError, {".sst"});
    EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
    EXPECT_EQ(db.metric(Metric::kFilterChunksDamaged), 0);
  }
}

}  // namespace
}  // namespace tamis::test
