// What a lookup costs when filters rule its key out, shown by counting.

#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "tests/engine/allocation_count.h"
#include "tests/support/assertions.h"
#include "tests/support/rows.h"
#include "tests/support/sanitizers.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

// From here on, any system call but the exit ends this process with SIGSYS.
void ForbidSystemCalls() {
  auto rules = std::to_array<sock_filter>({
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
      {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_exit_group},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_KILL_PROCESS},
  });
  const sock_fprog program{static_cast<uint16_t>(rules.size()), rules.data()};
  if (prctl(PR_SET_DUMPABLE, 0) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    std::perror("seccomp");
    _exit(EXIT_FAILURE);
  }
}

// Overlapping tables of which only one can be open, under a memstore that has rows.
class RejectedLookupTest : public testing::Test {
 protected:
  static constexpr uint64_t kRuns = 12;
  static constexpr uint64_t kRowsInRun = 500;

  RejectedLookupTest() {
    FlushOverlappingRuns(db_->DefaultFamily(), kRuns, kRowsInRun);
    Must(db_.Reopen());
    PutAll(db_->DefaultFamily(), NumberedRows(100, 0, 100));
    // This also makes the chunks resident, and warms up the thread.
    for (uint64_t number = 101; rejected_.size() < 1000; number += 2) {
      const Explanation explanation = Must(db_->Explain(Key(number)));
      if (std::ranges::all_of(explanation.steps, [](const ReadStep& step) {
            return step.source != ReadStep::Source::kTable ||
                   step.outcome == ReadStep::Outcome::kFilterRejected;
          })) {
        rejected_.push_back(Key(number));
      }
    }
  }

  // Asks by each kind of lookup.
  bool AllAreAbsent() {
    std::string value;
    return std::ranges::none_of(rejected_, [&](const std::string& key) {
      return db_->Get(key).value().has_value() || db_->GetInto(key, value).value() ||
             db_->Contains(key).value();
    });
  }

  TestDb db_{{.max_open_files = 1, .family = ManualFamily()}};
  std::vector<std::string> rejected_;
  const std::string stored_ = Key(5002);
};

TEST_F(RejectedLookupTest, MakesNoFileSystemCall) {
  db_.files().ResetCounts();
  const uint64_t rejections = db_.metric(Metric::kFilterRejections);
  EXPECT_TRUE(AllAreAbsent());
  EXPECT_EQ(db_.files().calls(), 0);
  EXPECT_EQ(db_.metric(Metric::kFilterRejections) - rejections, 3 * kRuns * rejected_.size());

  EXPECT_TRUE(Must(db_->Contains(stored_)));
  EXPECT_GT(db_.files().calls(FileOp::kRead), 0);
}

TEST_F(RejectedLookupTest, AllocatesNothing) {
  const uint64_t before = AllocationCount();
  const bool absent = AllAreAbsent();
  EXPECT_EQ(AllocationCount(), before);
  EXPECT_TRUE(absent);

  EXPECT_TRUE(Must(db_->Get(stored_)).has_value());
  EXPECT_GT(AllocationCount(), before);
}

TEST_F(RejectedLookupTest, MakesNoSystemCall) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer makes system calls of its own";
  EXPECT_EXIT((ForbidSystemCalls(), _exit(AllAreAbsent() ? 0 : 2)), testing::ExitedWithCode(0), "");
  EXPECT_EXIT((ForbidSystemCalls(), _exit(db_->Contains(stored_).value() ? 0 : 2)),
              testing::KilledBySignal(SIGSYS), "");
}

TEST(LookupCostTest, AmongManyFilesOnlyAFalsePositiveOpensOne) {
  constexpr uint64_t kFiles = 200;
  constexpr uint64_t kRowsInFile = 250;
  constexpr uint64_t kLookups = 2000;
  TestDb db({.max_open_files = 8, .family = ManualFamily()});
  FlushOverlappingRuns(db->DefaultFamily(), kFiles, kRowsInFile);
  ASSERT_OK(db.Reopen());
  ASSERT_EQ(db.metric(Metric::kFiles), kFiles);
  ASSERT_FALSE(Must(db->Contains(Key(2 * kFiles + 1))));

  const Statistics warm = db->GetStatistics();
  db.files().ResetCounts();
  uint64_t opened = 0;
  db.files().Intercept([&](const FileCall& call) {
    if (call.op == FileOp::kOpen) ++opened;
    return Status();
  });
  for (uint64_t i = 0; i < kLookups; ++i) {
    const uint64_t opened_before = opened;
    const uint64_t false_before = db.metric(Metric::kFilterFalsePositives);
    ASSERT_FALSE(Must(db->Contains(Key(2 * kFiles + 3 + 46 * i))));
    ASSERT_LE(opened - opened_before, db.metric(Metric::kFilterFalsePositives) - false_before);
  }

  const uint64_t probes = db.metric(Metric::kFilterProbes) - warm[Metric::kFilterProbes];
  const uint64_t false_positives =
      db.metric(Metric::kFilterFalsePositives) - warm[Metric::kFilterFalsePositives];
  EXPECT_EQ(probes, kLookups * kFiles);
  EXPECT_LT(false_positives, probes / 80);
  EXPECT_GT(opened, 0);
  EXPECT_EQ(db.metric(Metric::kFilterChunksRead), warm[Metric::kFilterChunksRead]);
  EXPECT_LE(db.files().most_readable_files(), 8 + 1);
  RecordProperty("probes", std::to_string(probes));
  RecordProperty("false_positives", std::to_string(false_positives));
  RecordProperty("files_opened", std::to_string(opened));
}

TEST(LookupCostTest, ChunksAreResidentOnceWrittenAndReadOnceAfterAReopen) {
  TestDb db({.family = FamilyOptions{.block_size = 256, .auto_compaction = false}});
  const auto probe_everywhere = [&] {
    for (uint64_t number = 1; number < 12'000; number += 14) {
      ASSERT_FALSE(Must(db->Contains(Key(number))));
    }
  };
  FlushOverlappingRuns(db->DefaultFamily(), 3, 2000);
  EXPECT_GE(db.metric(Metric::kResidentFilterBytes), db.metric(Metric::kFilterBytes) * 9 / 10);
  probe_everywhere();
  ASSERT_OK(db->Compact());
  probe_everywhere();
  EXPECT_GT(db.metric(Metric::kFilterRejections), 0);
  EXPECT_EQ(db.metric(Metric::kFilterChunksRead), 0);

  ASSERT_OK(db.Reopen());
  EXPECT_EQ(db.metric(Metric::kResidentFilterBytes), 0);
  probe_everywhere();
  probe_everywhere();
  const uint64_t chunks = Must(db->ListFiles()).at(0).filter_chunks;
  EXPECT_GT(chunks, 1);
  EXPECT_EQ(db.metric(Metric::kFilterChunksRead), chunks);
}

TEST(LookupCostTest, AStoredKeyCostsOnePageAndNotABlock) {
  TestDb db({.family = FamilyOptions{.compression = Compression::kNone}});
  PutAndFlush(db->DefaultFamily(), NumberedRows(5000));
  ASSERT_TRUE(Must(db->Contains(Key(0))));
  db.files().ResetCounts();
  ASSERT_TRUE(Must(db->Contains(Key(2500))));
  EXPECT_EQ(db.files().calls(), 1);
  EXPECT_LT(db.files().bytes(FileOp::kRead), db->options().block_size / 8);
}

}  // namespace
}  // namespace tamis::test
