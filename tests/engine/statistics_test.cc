// Statistics and Explain tell what the file system saw.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/blocking.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

using Outcome = ReadStep::Outcome;
using Source = ReadStep::Source;

TEST(StatisticsTest, ReadsAgreeWithTheFileSystem) {
  TestDb db({.max_open_files = 2, .family = ManualFamily()});
  const Rows rows = FlushOverlappingRuns(db->DefaultFamily(), 6, 1000);
  ASSERT_OK(db.Reopen());
  db.files().ResetCounts();
  constexpr uint64_t kLookups = 4000;
  for (uint64_t i = 0; i < kLookups; ++i) ASSERT_EQ(Must(db->Contains(Key(3 * i))), i % 2 == 0);

  Statistics stats = db->GetStatistics();
  EXPECT_EQ(stats[Metric::kLookups], kLookups);
  EXPECT_EQ(stats[Metric::kFilterProbes],
            stats[Metric::kFilterRejections] + stats[Metric::kFilterFalsePositives] + kLookups / 2);
  EXPECT_GT(stats[Metric::kFilterFalsePositives], 0);
  EXPECT_GT(stats[Metric::kCacheHits], 0);
  EXPECT_EQ(stats[Metric::kDataReads], stats[Metric::kCacheHits] + stats[Metric::kPagesRead]);
  EXPECT_EQ(db.files().calls(FileOp::kRead), stats[Metric::kPagesRead] +
                                                 stats[Metric::kFilterChunksRead] +
                                                 stats[Metric::kPageIndexesRead]);
  EXPECT_EQ(stats[Metric::kBytesRead], db.files().bytes(FileOp::kRead));
  EXPECT_EQ(stats[Metric::kFilesOpened], db.files().calls(FileOp::kOpen));

  ASSERT_OK(db.Reopen());
  db.files().ResetCounts();
  EXPECT_EQ(Scan(db->DefaultFamily()).size(), rows.size());
  stats = db->GetStatistics();
  EXPECT_EQ(stats[Metric::kSeeks], 1);
  EXPECT_EQ(stats[Metric::kLookups], 0);
  EXPECT_EQ(stats[Metric::kBytesRead], db.files().bytes(FileOp::kRead));
  EXPECT_EQ(stats[Metric::kFilesOpened], db.files().calls(FileOp::kOpen));
}

TEST(StatisticsTest, WritesAgreeWithTheFileSystem) {
  TestDb db({.family = ManualFamily()});
  FlushOverlappingRuns(db->DefaultFamily(), 4, 500);
  const uint64_t flushed = db.files().bytes(FileOp::kAppend, ".sst");
  EXPECT_EQ(db.metric(Metric::kKeysWritten), 2000);
  EXPECT_EQ(db.metric(Metric::kFlushes), 4);
  EXPECT_EQ(db.metric(Metric::kRuns), 4);
  EXPECT_EQ(db.metric(Metric::kFileRows), 2000);
  EXPECT_EQ(db.metric(Metric::kBytesFlushed), flushed);
  EXPECT_EQ(db.metric(Metric::kFileBytes), flushed);

  db.files().ResetCounts();
  ASSERT_OK(db->Compact());
  EXPECT_EQ(db.metric(Metric::kCompactions), 1);
  EXPECT_EQ(db.metric(Metric::kBytesCompacted), db.files().bytes(FileOp::kAppend, ".sst"));
  EXPECT_GT(db.metric(Metric::kCompactionBytesRead), flushed * 8 / 10);
  EXPECT_LE(db.metric(Metric::kCompactionBytesRead), db.files().bytes(FileOp::kRead));
  EXPECT_EQ(db.metric(Metric::kBytesRead), 0);
  const FileInfo file = Must(db->ListFiles()).at(0);
  EXPECT_EQ(file.bytes, std::filesystem::file_size(db.path() / file.name));
  EXPECT_EQ(file.smallest_key, Key(0));
  EXPECT_EQ(file.largest_key, Key(3998));
}

TEST(StatisticsTest, TheLogAgreesWithTheFileSystem) {
  TestDb db;
  const Statistics before = db->GetStatistics();
  db.files().ResetCounts();
  for (uint64_t i = 0; i < 30; ++i) ASSERT_OK(db->Put(Key(i), Value(i), {.sync = i % 3 == 0}));
  EXPECT_EQ(db.files().calls(FileOp::kSync, ".log"), 10);
  EXPECT_EQ(db.metric(Metric::kLogSyncs) - before[Metric::kLogSyncs], 10);
  EXPECT_EQ(db.metric(Metric::kLogBytes) - before[Metric::kLogBytes],
            db.files().bytes(FileOp::kAppend, ".log"));
}

TEST(StatisticsTest, AreKeptForEachFamilyAndOutliveIt) {
  TestDb db;
  const Family other = Must(db->OpenFamily("other"));
  PutAndFlush(other, NumberedRows(30));
  PutAll(db->DefaultFamily(), NumberedRows(5));
  for (uint64_t i = 0; i < 7; ++i) ASSERT_TRUE(Must(other.Contains(Key(i))));
  for (uint64_t i = 0; i < 2; ++i) ASSERT_TRUE(Must(db->Contains(Key(i))));

  const Statistics first = db->DefaultFamily().GetStatistics();
  const Statistics second = other.GetStatistics();
  EXPECT_EQ(first[Metric::kKeysWritten], 5);
  EXPECT_EQ(first[Metric::kMemstoreHits], 2);
  EXPECT_EQ(first[Metric::kDataReads], 0);
  EXPECT_EQ(first[Metric::kFiles], 0);
  EXPECT_EQ(second[Metric::kKeysWritten], 30);
  EXPECT_EQ(second[Metric::kMemstoreHits], 0);
  EXPECT_EQ(second[Metric::kDataReads], 7);
  EXPECT_EQ(second[Metric::kFiles], 1);
  EXPECT_EQ(second[Metric::kLogBytes], 0);
  EXPECT_EQ(db.metric(Metric::kLookups), 9);

  ASSERT_OK(db->DropFamily("other"));
  EXPECT_EQ(db.metric(Metric::kLookups), 9);
  EXPECT_EQ(db.metric(Metric::kFiles), 0);
  EXPECT_EQ(Must(db->OpenFamily("other")).GetStatistics()[Metric::kLookups], 0);
}

TEST(StatisticsTest, KeepTheCountsOfThreadsThatHaveEnded) {
  constexpr size_t kThreads = 40;
  TestDb db({}, Scheduling::kThreaded);
  for (int round = 0; round < 3; ++round) {
    std::vector<BackgroundCall> readers;
    readers.reserve(kThreads);
    for (size_t thread = 0; thread < kThreads; ++thread) {
      readers.emplace_back([&] {
        for (uint64_t i = 0; i < 100; ++i) Must(db->Contains(Key(i)));
        return Status();
      });
    }
    for (BackgroundCall& reader : readers) EXPECT_OK(reader.Join());
  }
  EXPECT_EQ(db.metric(Metric::kLookups), 3 * kThreads * 100);
}

TEST(StatisticsTest, AreEnumerableByName) {
  TestDb db;
  PutAll(db->DefaultFamily(), NumberedRows(3));
  const Statistics stats = db->GetStatistics();
  std::set<std::string_view> names;
  for (const auto& [name, value] : stats.Entries()) {
    names.insert(name);
    EXPECT_EQ(stats.Find(name), value) << name;
  }
  EXPECT_EQ(names.size(), kMetricCount);
  EXPECT_EQ(stats.Find("keys_written"), 3);
  EXPECT_EQ(stats.Find("no_such_metric"), std::nullopt);
}

TEST(StatisticsTest, AReadThatDoesNotFillTheCacheLeavesItEmpty) {
  TestDb db;
  const Rows rows = NumberedRows(1000);
  PutAndFlush(db->DefaultFamily(), rows);
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows, {.fill_cache = false}));
  EXPECT_EQ(db.metric(Metric::kCachedPageBytes), 0);
  EXPECT_EQ(db.metric(Metric::kCacheHits), 0);
  for (int i = 0; i < 2; ++i) ASSERT_TRUE(Must(db->Contains(Key(1))));
  EXPECT_GT(db.metric(Metric::kCachedPageBytes), 0);
  EXPECT_EQ(db.metric(Metric::kCacheHits), 1);
}

// What the tables of `explanation` should add to the statistics.
Statistics CountsOf(const Explanation& explanation) {
  Statistics counts;
  for (const ReadStep& step : explanation.steps) {
    if (step.source != Source::kTable) continue;
    if (step.filtered) ++counts[Metric::kFilterProbes];
    if (step.outcome == Outcome::kFilterRejected) ++counts[Metric::kFilterRejections];
    if (step.filtered && step.outcome == Outcome::kNotThere) {
      ++counts[Metric::kFilterFalsePositives];
    }
    counts[Metric::kDataReads] += step.data_reads;
    counts[Metric::kCacheHits] += step.cache_hits;
    counts[Metric::kFilesOpened] += step.files_opened;
    counts[Metric::kBytesRead] += step.bytes_read;
  }
  return counts;
}

TEST(ExplainTest, AgreesWithTheStatistics) {
  TestDb db({.max_open_files = 2, .family = ManualFamily()});
  FlushOverlappingRuns(db->DefaultFamily(), 6, 500);
  ASSERT_OK(db.Reopen());
  Statistics explained;
  for (uint64_t number = 0; number < 6100; number += 7) {
    explained += CountsOf(Must(db->Explain(Key(number))));
  }
  for (const Metric metric :
       {Metric::kFilterProbes, Metric::kFilterRejections, Metric::kFilterFalsePositives,
        Metric::kDataReads, Metric::kCacheHits, Metric::kFilesOpened, Metric::kBytesRead}) {
    EXPECT_GT(explained[metric], 0) << MetricName(metric);
    EXPECT_EQ(explained[metric], db.metric(metric)) << MetricName(metric);
  }
}

TEST(ExplainTest, NamesWhatEachSourceDid) {
  TestDb db({.family = FamilyOptions{.bits_per_key = 64, .auto_compaction = false}});
  const Family family = db->DefaultFamily();
  PutAndFlush(family, {{"m", "oldest"}});
  PutAndFlush(family, {{"m", "old"}});
  const Snapshot snapshot = db->GetSnapshot();
  ASSERT_OK(db->Delete("m"));
  ASSERT_OK(db->Flush());
  PutAndFlush(family, {{"a", ""}, {"z", ""}});
  PutAndFlush(family, {{"x", ""}});

  const auto outcomes = [](const Explanation& explanation) {
    std::vector<Outcome> all(explanation.steps.size());
    std::ranges::transform(explanation.steps, all.begin(), &ReadStep::outcome);
    return all;
  };
  const Explanation now = Must(db->Explain("m"));
  EXPECT_EQ(now.value, std::nullopt);
  EXPECT_EQ(outcomes(now),
            std::vector({Outcome::kEmpty, Outcome::kOutsideRange, Outcome::kFilterRejected,
                         Outcome::kDeleted, Outcome::kNotReached, Outcome::kNotReached}));
  const Explanation then = Must(db->Explain("m", {.snapshot = &snapshot}));
  EXPECT_EQ(then.value, "old");
  ASSERT_EQ(outcomes(then),
            std::vector({Outcome::kEmpty, Outcome::kOutsideRange, Outcome::kFilterRejected,
                         Outcome::kTooNew, Outcome::kFound, Outcome::kNotReached}));

  const std::vector<FileInfo> files = Must(db->ListFiles());
  for (size_t i = 0; i < files.size(); ++i) {
    EXPECT_EQ(then.steps.at(i + 1).file, files[i].name);
    EXPECT_EQ(then.steps.at(i + 1).run, i);
  }
  EXPECT_EQ(then.steps[2].chunk, 0);
  EXPECT_EQ(then.steps[2].page, std::nullopt);
  EXPECT_EQ(then.steps[4].page, 0);
}

}  // namespace
}  // namespace tamis::test
