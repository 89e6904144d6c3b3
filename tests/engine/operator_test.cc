// What an operator can see of a database, and how a long call is ended early.

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/blocking.h"
#include "tests/support/child_process.h"
#include "tests/support/files.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

TEST(WriterIdentityTest, LockedNamesTheProcessAndADeadOneIsNeverShownAsRunning) {
  const TempDir folder;
  EXPECT_EQ(Must(FindWriter(folder.path())), std::nullopt);
  ChildProcess child([&](const ChildProcess::Report& report) {
    const Db db = Must(Db::Open(folder.path()));
    report(static_cast<uint64_t>(getpid()));
    pause();
  });
  const uint64_t id = child.NextReport().value();
  EXPECT_ERROR(Db::Open(folder.path()), StatusCode::kLocked, {"in process " + std::to_string(id)});
  EXPECT_EQ(Must(FindWriter(folder.path())), id);
  EXPECT_TRUE(Must(ReadWriterStatus(folder.path())).running);

  ASSERT_TRUE(child.Kill());
  EXPECT_EQ(Must(FindWriter(folder.path())), std::nullopt);
  EXPECT_FALSE(Must(ReadWriterStatus(folder.path())).running);
  EXPECT_FALSE(Must(ReadWriterStatus(folder.path())).closed);
}

// In a container every writer may have the same process id.
TEST(WriterIdentityTest, AnEarlierStatusIsNotTakenForThatOfAWriterWithTheSameId) {
  TestDb db;
  EXPECT_ERROR(Db::Open(db.path()), StatusCode::kLocked, {"this process"});
  db.files().Fail(FileOp::kCreate, "WRITER_STATUS.new", StatusCode::kIoError);
  ASSERT_OK(db.Crash());
  EXPECT_EQ(Must(FindWriter(db.path())), getpid());
  EXPECT_FALSE(Must(ReadWriterStatus(db.path())).running);
  db.files().Intercept(nullptr);
  db.StayIdle();
  EXPECT_TRUE(Must(ReadWriterStatus(db.path())).running);
}

class LoggerTest : public testing::Test {
 protected:
  testing::AssertionResult Logged(std::initializer_list<std::string_view> words) const {
    for (const std::string& line : lines_) {
      if (std::ranges::all_of(
              words, [&](std::string_view word) { return line.find(word) != std::string::npos; }))
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << testing::PrintToString(lines_);
  }

  std::vector<std::string> lines_;
  TestDb db_{{.logger = [this](LogLevel, std::string_view line) { lines_.emplace_back(line); }}};
};

TEST_F(LoggerTest, NamesTheFamilyAndGivesAMergesReasonSizeAndDuration) {
  const Family family = Must(db_->OpenFamily("or\nders", ManualFamily()));
  FlushOverlappingRuns(family, 3, 100);
  EXPECT_TRUE(Logged({R"(flushed family "or\x0Aders")", " bytes in 1 files, in ", " ms"}));
  ASSERT_OK(family.Compact());
  const Statistics counts = family.GetStatistics();
  EXPECT_TRUE(Logged({R"(compaction of family "or\x0Aders", because Compact was called: 3 runs, )",
                      std::to_string(counts[Metric::kCompactionBytesRead]) + " bytes read, " +
                          std::to_string(counts[Metric::kBytesCompacted]) + " written",
                      " ms"}));

  FlushOverlappingRuns(db_->DefaultFamily(), 3, 100);
  ASSERT_OK(db_->WaitForIdle());
  EXPECT_TRUE(Logged({R"(family "default", because enough runs of a size had gathered)"}));

  db_.files().Fail(FileOp::kCreate, ".sst", StatusCode::kIoError);
  ASSERT_OK(family.Put("key", "value"));
  EXPECT_FALSE(family.Flush().ok());
  EXPECT_TRUE(Logged({R"(flush of family "or\x0Aders" failed)"}));
}

TEST_F(LoggerTest, AReadOnlyOpenSaysWhyItExceedsItsBudget) {
  const Rows rows = NumberedRows(8000);
  PutAll(db_->DefaultFamily(), rows);
  Options options = db_.options();
  options.read_only = true;
  ASSERT_OK(Db::Open(db_.path(), options));
  EXPECT_FALSE(Logged({"memory_budget"}));
  options.memory_budget = 256 << 10;
  EXPECT_EQ(Scan(Must(Db::Open(db_.path(), options)).DefaultFamily()), rows);
  EXPECT_TRUE(Logged({"memory_budget of 262144 bytes is exceeded", "no writer has flushed"}));
}

TEST(MetricKindTest, CountersNeverFallAndGaugesDo) {
  TestDb db;
  const Family family = Must(db->OpenFamily("other"));
  PutAndFlush(family, NumberedRows(1000));
  PutAll(family, NumberedRows(8000));
  ASSERT_OK(family.Get(Key(1)));
  const Statistics before = db->GetStatistics();
  ASSERT_OK(db->DropFamily("other"));
  ASSERT_OK(db->WaitForIdle());
  const Statistics after = db->GetStatistics();
  size_t fallen = 0;
  for (size_t i = 0; i < kMetricCount; ++i) {
    const auto metric = static_cast<Metric>(i);
    if (after[metric] >= before[metric]) continue;
    EXPECT_EQ(KindOf(metric), MetricKind::kGauge) << MetricName(metric);
    ++fallen;
  }
  EXPECT_GE(fallen, 9);
  EXPECT_EQ(KindOf(Metric::kFilterChunksEvicted), MetricKind::kCounter);
}

class CancelTest : public testing::Test {
 protected:
  // It asks for a stop once some of the work is done.
  ProgressCallback Stopper() {
    return [this](const Progress& progress) {
      last_ = progress;
      if (progress.done > 0) stop_.request_stop();
    };
  }

  TestDb db_{{.family = FamilyOptions{.file_size = 8 << 10, .auto_compaction = false}}};
  const Rows rows_ = FlushOverlappingRuns(db_->DefaultFamily(), 2, 3000);
  std::stop_source stop_;
  Progress last_;
};

TEST_F(CancelTest, ACompactionEndsAndDoesNotGoOnInTheBackground) {
  EXPECT_ERROR(db_->Compact({}, Stopper(), stop_.get_token()), StatusCode::kCancelled);
  db_.StayIdle();
  EXPECT_LT(db_.metric(Metric::kBytesCompacted), db_.metric(Metric::kFileBytes) / 2);
  EXPECT_EQ(db_.metric(Metric::kRuns), 2);
  EXPECT_OK(db_->Health());
  ASSERT_OK(db_->Compact());
  EXPECT_EQ(db_.metric(Metric::kRuns), 1);
  EXPECT_EQ(Scan(db_->DefaultFamily()), rows_);
}

TEST_F(CancelTest, AVerificationEnds) {
  EXPECT_ERROR(db_->Verify(Stopper(), stop_.get_token()), StatusCode::kCancelled);
  EXPECT_LT(last_.done, last_.total / 4);
}

TEST_F(CancelTest, ACheckpointEndsAndLeavesNothing) {
  const TempDir folder;
  EXPECT_ERROR(db_->Checkpoint(folder.path() / "copy", Stopper(), stop_.get_token()),
               StatusCode::kCancelled);
  EXPECT_LT(last_.done, last_.total / 4);
  EXPECT_EQ(last_.total, db_.metric(Metric::kFileBytes));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(CancelTest, ACheckpointLeavesAnEmptyFolderAsItWas) {
  const TempDir folder;
  std::filesystem::permissions(folder.path(), std::filesystem::perms::owner_all);
  EXPECT_ERROR(db_->Checkpoint(folder.path(), Stopper(), stop_.get_token()),
               StatusCode::kCancelled);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  EXPECT_EQ(std::filesystem::status(folder.path()).permissions(),
            std::filesystem::perms::owner_all);
}

TEST(CancelFromAnotherThreadTest, ACompactionReturnsWhileItsStepIsStuck) {
  Gate input;
  TestDb db({.family = ManualFamily()}, Scheduling::kThreaded);
  FlushOverlappingRuns(db->DefaultFamily(), 2, 100);
  db.files().Intercept([&](const FileCall& call) {
    if (call.Is(FileOp::kRead, ".sst")) input.Pass();
    return Status();
  });
  std::stop_source stop;
  BackgroundCall compaction([&] { return db->Compact({}, nullptr, stop.get_token()); });
  input.AwaitArrival();
  stop.request_stop();
  EXPECT_ERROR(compaction.Join(), StatusCode::kCancelled);
  input.Open();
}

}  // namespace
}  // namespace tamis::test
