// With no tuning and no call of Compact, the tree stays small and quick, within its memory.

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/blocking.h"
#include "tests/support/files.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

// The numbers below `count` in a scattered order, with the background keeping up.
template <class Write>
void Scatter(TestDb& db, uint64_t count, Write write) {
  for (uint64_t i = 0; i < count; ++i) {
    ASSERT_OK(write(i * 1'000'003 % count));
    db.executor().Step();
  }
}

void LoadEvenKeys(TestDb& db, uint64_t count, size_t value_size = 100, uint64_t version = 0) {
  Scatter(db, count,
          [&](uint64_t n) { return db->Put(Key(2 * n), Value(n + version * count, value_size)); });
}

double ReadsForEachAbsentKey(TestDb& db, uint64_t count, uint64_t lookups = 200'000) {
  const uint64_t before = db.metric(Metric::kDataReads);
  for (uint64_t i = 0; i < lookups; ++i)
    EXPECT_FALSE(Must(db->Contains(Key(2 * (i % count) + 1) + std::to_string(i))));
  return static_cast<double>(db.metric(Metric::kDataReads) - before) / static_cast<double>(lookups);
}

TEST(UpkeepTest, ASettledTreeWastesFewReadsForItsBits) {
  constexpr uint64_t kKeys = 60'000;
  TestDb db({.family = FamilyOptions{.memstore_size = 450 << 10}});
  LoadEvenKeys(db, kKeys, 8);
  ASSERT_OK(db->WaitForIdle());
  ASSERT_GT(db.metric(Metric::kFlushes), 8);
  const double reads = ReadsForEachAbsentKey(db, kKeys);
  EXPECT_LE(reads, 0.003);
  EXPECT_LE(8.0 * static_cast<double>(db.metric(Metric::kFilterBytes)),
            10.3 * static_cast<double>(db.metric(Metric::kFileRows)));

  const Statistics statistics = db->GetStatistics();
  ASSERT_EQ(statistics.files().size(), statistics[Metric::kFiles]);
  const FileStatistics& largest = statistics.files().back();
  EXPECT_EQ(largest.file, Must(db->ListFiles()).back().name);
  EXPECT_NEAR(
      largest.observed_false_positive_rate().value_or(0) / largest.predicted_false_positive_rate, 1,
      0.25);
  uint64_t rejections = 0;
  for (const FileStatistics& file : statistics.files()) rejections += file.rejections;
  EXPECT_EQ(rejections, statistics[Metric::kFilterRejections]);

  ASSERT_OK(db->Compact());
  EXPECT_LE(db->GetStatistics().files().front().predicted_false_positive_rate, 0.0013);
  EXPECT_LE(ReadsForEachAbsentKey(db, kKeys, 1'000'000), 0.0013);
}

// No step is given to the background, so it runs only while a writer is held.
TEST(UpkeepTest, WritersAreSlowedALittleLongBeforeTheyAreStopped) {
  constexpr size_t kMemstore = 256 << 10;
  TestDb db({.memory_budget = 16 << 20, .family = FamilyOptions{.memstore_size = kMemstore}});
  uint64_t backlog = 0;
  for (uint64_t i = 0; db.metric(Metric::kStallMicros) == 0; ++i) {
    ASSERT_EQ(db.metric(Metric::kFlushes), 0);
    backlog = db.metric(Metric::kMemstoreBytes);
    ASSERT_OK(db->Put(Key(i), Value(i, 200)));
  }
  EXPECT_GT(backlog, 2 * kMemstore);
  EXPECT_LT(backlog, 5 * kMemstore / 2);
  // The pause is over after one task, which takes the stepped executor up to 2 ms.
  EXPECT_LE(db.metric(Metric::kStallMicros), 2000);
  EXPECT_LE(db.metric(Metric::kFlushes), 1);
}

TEST(UpkeepTest, AFlushHasBloomChunksUntilTheTreeSettles) {
  TestDb db;
  PutAndFlush(db->DefaultFamily(), NumberedRows(20'000, 0, 2));
  PutAndFlush(db->DefaultFamily(), NumberedRows(3000, 1, 2));
  const FileInfo flushed = Must(db->ListFiles()).front();
  EXPECT_EQ(flushed.ribbon_chunks, 0);
  EXPECT_GT(8 * flushed.filter_bytes, 11 * flushed.keys) << "a small run gets more bits";
  ASSERT_OK(db->WaitForIdle());
  EXPECT_EQ(db.metric(Metric::kRuns), 2);
  for (const FileInfo& file : Must(db->ListFiles()))
    EXPECT_EQ(file.ribbon_chunks, file.filter_chunks);
}

// Memstores that fill many times over, and one that holds the whole load.
class SpaceTest : public testing::TestWithParam<size_t> {
 protected:
  static constexpr uint64_t kKeys = 12'000;

  void DeleteNearlyAll() {
    Scatter(db_, kKeys,
            [&](uint64_t n) { return n % 100 == 0 ? Status() : db_->Delete(Key(2 * n)); });
  }

  TestDb db_{{.family = FamilyOptions{.memstore_size = GetParam()}}};
};

TEST_P(SpaceTest, OverwritesLeaveLittleGarbage) {
  for (uint64_t version = 0; version <= 5; ++version) LoadEvenKeys(db_, kKeys, 100, version);
  ASSERT_OK(db_->WaitForIdle());
  const auto settled = static_cast<double>(db_.FolderBytes());
  ASSERT_OK(db_->Compact());
  const double ratio = settled / static_cast<double>(db_.FolderBytes());
  EXPECT_LE(ratio, 1.5);
  RecordProperty("ratio", std::to_string(ratio));
}

TEST_P(SpaceTest, ReturnsByItselfAfterDeletes) {
  LoadEvenKeys(db_, kKeys);
  ASSERT_OK(db_->Compact());
  const uint64_t before = db_.FolderBytes();
  DeleteNearlyAll();
  db_.StayIdle();
  EXPECT_LE(db_.FolderBytes(), before / 10);
  EXPECT_EQ(Scan(db_->DefaultFamily()).size(), kKeys / 100);
  RecordProperty("share", std::to_string(static_cast<double>(db_.FolderBytes()) /
                                         static_cast<double>(before)));
}

TEST_P(SpaceTest, ReturnsOnceASnapshotIsReleased) {
  LoadEvenKeys(db_, kKeys);
  ASSERT_OK(db_->Compact());
  const uint64_t before = db_.FolderBytes();
  std::optional<Snapshot> snapshot = db_->GetSnapshot();
  DeleteNearlyAll();
  db_.StayIdle();
  const uint64_t written = db_.metric(Metric::kBytesCompacted);
  db_.StayIdle();
  EXPECT_EQ(db_.metric(Metric::kBytesCompacted), written)
      << "rewriting what the snapshot holds gains nothing";
  EXPECT_EQ(Scan(db_->DefaultFamily(), {}, {.snapshot = &*snapshot}).size(), kKeys);
  snapshot.reset();
  db_.StayIdle();
  EXPECT_LE(db_.FolderBytes(), before / 10);
}

INSTANTIATE_TEST_SUITE_P(Memstores, SpaceTest, testing::Values(200 << 10, 64 << 20));

TEST(UpkeepTest, AQueueDoesNotCrawlOverItsDeletes) {
  constexpr uint64_t kLive = 100;
  constexpr uint64_t kSteps = 4000;
  TestDb db;
  // Other keys on both sides, so that no key range shows the deletes to be needless.
  PutAndFlush(db->DefaultFamily(), {{"a", "1"}, {"z", "2"}});
  PutAll(db->DefaultFamily(), NumberedRows(kLive));
  std::vector<uint64_t> skipped;
  for (uint64_t head = 0; head < 4 * kSteps; ++head) {
    ASSERT_OK(db->Put(Key(head + kLive), "job"));
    ASSERT_EQ(db->NewIterator(KeyRange::Prefix("key")).key(), Key(head));
    ASSERT_OK(db->Delete(Key(head)));
    db.executor().Step();
    if ((head + 1) % kSteps == 0) skipped.push_back(db.metric(Metric::kDeletesSkipped));
  }
  EXPECT_LE(skipped[3] - skipped[2], skipped[0] * 5 / 4);
  EXPECT_LE(skipped[3] / (4 * kSteps), 400);
  RecordProperty("skipped_for_each_step", std::to_string(skipped[3] / (4 * kSteps)));
}

TEST(UpkeepTest, AQueueThatIsDrainedByRangeDeletesDoesNotCrawlOverThem) {
  constexpr uint64_t kSteps = 4000;
  TestDb db;
  PutAndFlush(db->DefaultFamily(), NumberedRows(2 * kSteps));
  for (uint64_t head = 0; head < 2 * kSteps; head += 2) {
    ASSERT_EQ(db->NewIterator().key(), Key(head));
    ASSERT_OK(db->DeleteRange(KeyRange::Between(Key(head), Key(head + 2))));
    db.executor().Step();
  }
  EXPECT_GT(db.metric(Metric::kDeletesSkipped), kSteps);
  EXPECT_LE(db.metric(Metric::kDeletesSkipped) / kSteps, 400);
}

TEST(UpkeepTest, AMergeNeedsFarLessThanASecondCopy) {
  TestDb db({.family = FamilyOptions{.file_size = 16 << 10, .auto_compaction = false}});
  FlushOverlappingRuns(db->DefaultFamily(), 3, 10'000);
  ASSERT_OK(db->WaitForIdle());
  const uint64_t before = db.FolderBytes();
  uint64_t most = 0;
  db.files().Intercept([&](const FileCall& call) {
    if (call.Is(FileOp::kClose, ".sst")) most = std::max(most, db.FolderBytes());
    return Status();
  });
  ASSERT_OK(db->Compact());
  db.files().Intercept(nullptr);
  EXPECT_GT(most, before);
  EXPECT_LE(most, before * 3 / 2);
}

TEST(UpkeepTest, DamageInOneFamilyStopsNeitherItsYoungRunsNorOtherFamilies) {
  TestDb db({.family = FamilyOptions{.memstore_size = 8 << 10}});
  LoadEvenKeys(db, 500);
  ASSERT_OK(db->Compact());
  const std::filesystem::path table = db.path() / Must(db->ListFiles()).front().name;
  std::string bytes = ReadFile(table);
  FlipBit(bytes, 100);
  WriteFile(table, bytes);

  const Family healthy = Must(db->OpenFamily("healthy", {.memstore_size = 8 << 10}));
  for (uint64_t version = 1; version <= 8; ++version) {
    LoadEvenKeys(db, 500, 100, version);
    Scatter(db, 500, [&](uint64_t n) { return healthy.Put(Key(n), Value(version, 100)); });
  }
  EXPECT_GT(db.metric(Metric::kFlushes), 100);
  EXPECT_LE(db->DefaultFamily().GetStatistics()[Metric::kRuns], 20);
  EXPECT_ERROR(db->WaitForIdle(), StatusCode::kCorruption, {table.filename().native()});
}

TEST(MemoryTest, FiltersLargerThanTheBudgetArePagedAndTheAdviceEndsThat) {
  constexpr uint64_t kKeys = 60'000;
  constexpr size_t kBudget = 256 << 10;
  std::string warnings;
  TestDb db(
      {.family = FamilyOptions{.block_size = 256, .filter = FilterKind::kBloom, .bits_per_key = 64},
       .logger = [&](LogLevel level, std::string_view message) {
         if (level == LogLevel::kWarning) warnings += message;
       }});
  PutAndFlush(db->DefaultFamily(), NumberedRows(kKeys, 0, 2));
  const auto look_around = [&] {
    Random random(1);
    uint64_t most_memory = 0;
    for (uint64_t i = 0; i < 3000; ++i) {
      const uint64_t number = random.Below(2 * kKeys);
      EXPECT_EQ(Must(db->Contains(Key(number))), number % 2 == 0);
      most_memory = std::max(most_memory, db.metric(Metric::kMemoryBytes));
      db.executor().Step();
    }
    return most_memory;
  };

  db.options().memory_budget = kBudget;
  ASSERT_OK(db.Reopen());
  ASSERT_GT(db.metric(Metric::kFilterBytes), kBudget * 3 / 2);
  EXPECT_LE(look_around(), kBudget + kBudget / 16);
  EXPECT_GT(db.metric(Metric::kFilterChunksEvicted), 0);
  EXPECT_LT(db.metric(Metric::kFilterChunksRead), 2000) << "about half of the chunks stay";
  const uint64_t advice = db.metric(Metric::kBudgetForFilters);
  EXPECT_NE(warnings.find(std::to_string(advice)), std::string::npos) << warnings;

  db.options().memory_budget = advice;
  ASSERT_OK(db.Reopen());
  look_around();
  EXPECT_EQ(db.metric(Metric::kFilterChunksEvicted), 0);
}

TEST(MemoryTest, HotPagesOutlastScansAndColdReads) {
  constexpr uint64_t kKeys = 60'000;
  TestDb db({.memory_budget = 1 << 20});
  PutAndFlush(db->DefaultFamily(), NumberedRows(kKeys));
  const auto hot_pages_read = [&] {
    const uint64_t before = db.metric(Metric::kPagesRead);
    for (uint64_t n = 0; n < kKeys; n += kKeys / 10) EXPECT_TRUE(Must(db->Contains(Key(n))));
    return db.metric(Metric::kPagesRead) - before;
  };
  ASSERT_OK(db->WaitForIdle());
  EXPECT_EQ(hot_pages_read(), 10);
  EXPECT_EQ(Scan(db->DefaultFamily()).size(), kKeys);
  EXPECT_EQ(hot_pages_read(), 0);
  for (uint64_t n = 0; n < kKeys; n += 50) {
    ASSERT_OK(db->Contains(Key(n)));
    ASSERT_EQ(n % 1000 == 0 ? hot_pages_read() : 0, 0) << n;
  }
  EXPECT_GT(db.metric(Metric::kPagesRead), 1500) << "the cold reads alone fill the cache twice";
}

TEST(MemoryTest, OnlyOneOversizedWriteIsLetInAtATime) {
  Gate flush;
  TestDb db({.memory_budget = 1 << 20}, Scheduling::kThreaded);
  db.files().Intercept([&](const FileCall& call) {
    if (call.Is(FileOp::kCreate, ".sst")) flush.Pass();
    return Status();
  });
  const std::string value(2 << 20, 'v');
  std::list<BackgroundCall> writers;
  std::vector<Family> families(6);
  for (size_t i = 0; i < families.size(); ++i) families[i] = Must(db->OpenFamily(Key(i / 2)));
  for (const Family& family : families)
    writers.emplace_back([&value, family] { return family.Put("key", value); });
  flush.AwaitArrival();
  for (const BackgroundCall& writer : writers) writer.AwaitBlocked();
  EXPECT_EQ(db.metric(Metric::kKeysWritten), 1);
  flush.Open();
  for (BackgroundCall& writer : writers) EXPECT_OK(writer.Join());
}

TEST(MemoryTest, OpeningReadsMetadataOnly) {
  TestDb db;
  PutAndFlush(db->DefaultFamily(), NumberedRows(50'000, 0, 2));
  PutAll(db->DefaultFamily(), NumberedRows(200, 1, 400));
  ASSERT_OK(db->Close());
  db.files().ResetCounts();
  ASSERT_OK(db.Reopen());
  EXPECT_LT(db.files().bytes(FileOp::kRead, ".sst"), 1024);
}

}  // namespace
}  // namespace tamis::test
