#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

using Outcome = ReadStep::Outcome;
using testing::ElementsAre;
using testing::Pair;

std::vector<std::pair<Outcome, uint64_t>> OutcomesAndRows(const ScanExplanation& scan) {
  std::vector<std::pair<Outcome, uint64_t>> steps;
  steps.reserve(scan.steps.size());
  for (const ReadStep& step : scan.steps) steps.emplace_back(step.outcome, step.rows);
  return steps;
}

TEST(ExplainScanTest, SaysWhatEachSourceDid) {
  TestDb db({.family = FamilyOptions{.prefix_length = 2, .auto_compaction = false}});
  const Family family = db->DefaultFamily();
  PutAndFlush(family, {{"aa", ""}, {"mm1", ""}, {"mm2", ""}, {"mm3", ""}, {"zz", ""}});
  PutAndFlush(family, {{"aa", ""}, {"zz", ""}});
  PutAndFlush(family, {{"xx", ""}});
  const Snapshot snapshot = db->GetSnapshot();
  ASSERT_OK(db->Delete("mm2"));

  const ScanExplanation scan = Must(db->ExplainScan(KeyRange::Prefix("mm")));
  EXPECT_EQ(scan.keys, 2U);
  EXPECT_EQ(scan.deletes_skipped, 1U);
  ASSERT_THAT(OutcomesAndRows(scan),
              ElementsAre(Pair(Outcome::kFound, 1), Pair(Outcome::kOutsideRange, 0),
                          Pair(Outcome::kFilterRejected, 0), Pair(Outcome::kFound, 3)));
  EXPECT_EQ(scan.steps[2].data_reads, 0U);
  EXPECT_EQ(scan.steps[3].data_reads, 1U);
  EXPECT_TRUE(scan.steps[3].filtered);

  const ScanExplanation then =
      Must(db->ExplainScan(KeyRange::Prefix("mm"), {.snapshot = &snapshot}));
  EXPECT_EQ(then.keys, 3U);
  EXPECT_EQ(then.steps[0].outcome, Outcome::kTooNew);

  // A prefix that is shorter than the filter's cannot be asked.
  const ReadStep unfiltered = Must(db->ExplainScan(KeyRange::Prefix("m"))).steps[2];
  EXPECT_EQ(unfiltered.outcome, Outcome::kNotThere);
  EXPECT_FALSE(unfiltered.filtered);

  ASSERT_OK(db->DeleteRange(KeyRange::Between("b", "zzz")));
  EXPECT_EQ(Must(db->ExplainScan(KeyRange::Prefix("mm"))).steps[3].outcome, Outcome::kRangeDeleted);
  EXPECT_EQ(Must(db->ExplainScan(KeyRange::Between("b", "a"))).steps.size(), 4U);
  ASSERT_OK(db->Close());
  EXPECT_ERROR(db->ExplainScan({}), StatusCode::kClosed);
}

TEST(ExplainScanTest, ItsStepsAddUpToWhatAnIteratorReads) {
  FamilyOptions options = TinyFamily();
  options.memstore_size = 1 << 20;
  options.auto_compaction = false;
  TestDb db({.family = options});
  FlushOverlappingRuns(db->DefaultFamily(), 3, 400);
  ASSERT_OK(db->Compact(KeyRange::Before(Key(1))));
  PutAndFlush(db->DefaultFamily(), NumberedRows(100, 1, 14));
  ASSERT_OK(db->DeleteRange(KeyRange::Between(Key(700), Key(1100))));
  ASSERT_OK(db->Flush());
  const KeyRange range = KeyRange::Between(Key(301), Key(2001));

  ASSERT_OK(db.Reopen());
  const size_t keys = Scan(db->DefaultFamily(), range).size();
  const Statistics real = db->GetStatistics();
  ASSERT_OK(db.Reopen());
  const ScanExplanation scan = Must(db->ExplainScan(range));

  EXPECT_EQ(scan.keys, keys);
  ReadStep sum;
  for (const ReadStep& step : scan.steps) {
    sum.data_reads += step.data_reads;
    sum.bytes_read += step.bytes_read;
    sum.files_opened += step.files_opened;
  }
  EXPECT_EQ(sum.data_reads, real[Metric::kDataReads]);
  EXPECT_EQ(sum.bytes_read, real[Metric::kBytesRead]);
  EXPECT_EQ(sum.files_opened, real[Metric::kFilesOpened]);
  EXPECT_GT(std::ranges::count(scan.steps, Outcome::kFound, &ReadStep::outcome), 3);
}

}  // namespace
}  // namespace tamis::test
