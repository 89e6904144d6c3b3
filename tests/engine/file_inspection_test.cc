#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "tamis/inspect_file.h"
#include "tests/support/assertions.h"
#include "tests/support/files.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

// A copy of the newest table, under another name and with no database around it.
fs::path CopyTable(TestDb& db, const TempDir& folder) {
  fs::path copy = folder.path() / "lone";
  fs::copy_file(db.path() / Must(db->ListFiles()).front().name, copy);
  return copy;
}

TEST(FileInspectionTest, DescribesEveryPartOfATable) {
  TestDb db({.family = ManualFamily()});
  const Rows rows = NumberedRows(20'000);
  PutAndFlush(db->DefaultFamily(), rows);
  const TempDir folder;
  const fs::path path = CopyTable(db, folder);
  EXPECT_EQ(Must(IdentifyFile(path)), FileKind::kTable);

  Rows seen;
  const TableReport table = Must(InspectTable(
      path, {.on_write = [&](const StoredWrite& write) { seen[write.key] = write.value; }}));
  EXPECT_TRUE(seen == rows);
  EXPECT_TRUE(table.damage.empty());
  EXPECT_EQ(table.family, "default");
  EXPECT_EQ(table.file.largest_key, Key(19'999));
  EXPECT_EQ(table.key_sizes.buckets[4], 20'000U);
  EXPECT_EQ(table.value_sizes.buckets[6], 20'000U);
  EXPECT_EQ(table.value_sizes.sum, 40 * 20'000U);
  EXPECT_EQ(table.file.raw_bytes, table.key_sizes.sum + table.value_sizes.sum);

  ASSERT_GT(table.chunks.size(), 1U);
  uint64_t row = 0;
  for (const ChunkReport& chunk : table.chunks) {
    EXPECT_EQ(chunk.first_key, Key(row));
    uint64_t offset = chunk.offset;
    for (const PageReport& page : chunk.pages) {
      EXPECT_EQ(page.offset, offset);
      offset += page.bytes;
      row += page.rows;
    }
    EXPECT_EQ(offset, chunk.offset + chunk.data_bytes);
  }
  EXPECT_EQ(row, 20'000U);
  EXPECT_EQ(table.chunks.back().pages.back().block + 1, table.file.blocks);
}

TEST(FileInspectionTest, MeasuresTheRateThatEachKindOfFilterPredicts) {
  for (const FilterKind kind : {FilterKind::kBloom, FilterKind::kRibbon}) {
    TestDb db({.family = FamilyOptions{.filter = kind, .bits_per_key = 6, .prefix_length = 12}});
    PutAndFlush(db->DefaultFamily(), NumberedRows(5000));
    const TempDir folder;
    const TableReport table = Must(InspectTable(CopyTable(db, folder)));
    EXPECT_TRUE(table.damage.empty());
    const ChunkReport& chunk = table.chunks.at(0);
    EXPECT_EQ(chunk.filter, kind);
    EXPECT_EQ(chunk.probes, 100'000U);
    const double expected = chunk.predicted_false_positive_rate * 100'000;
    EXPECT_NEAR(static_cast<double>(chunk.false_positives), expected, expected / 5);
  }
}

TEST(FileInspectionTest, NoFlippedBitOfATableGoesUnreported) {
  TestDb db({.family = FamilyOptions{.block_size = 256}});
  ASSERT_OK(db->DeleteRange(KeyRange::Between("a", "b")));
  PutAndFlush(db->DefaultFamily(), NumberedRows(30));
  const TempDir folder;
  const fs::path path = CopyTable(db, folder);
  const std::string whole = ReadFile(path);
  for (size_t offset = 0; offset < whole.size(); offset += 3) {
    std::string bytes = whole;
    FlipBit(bytes, offset);
    WriteFile(path, bytes);
    const Result<TableReport> table = InspectTable(path, {.probes = 0});
    ASSERT_TRUE(!table.ok() || table->damage.size() == 1) << "at offset " << offset;
    if (offset > 0) continue;
    // Only the first page is lost.
    EXPECT_EQ(table->chunks[0].pages[0].rows, 0U);
    EXPECT_GT(table->key_sizes.count, 20U);
  }
}

class LogInspectionTest : public testing::Test {
 protected:
  LogInspectionTest() {
    Must(db_->Put("a", "1", {.ttl = std::chrono::hours(1)}));
    WriteBatch batch;
    batch.Delete(Must(db_->OpenFamily("other")), "b");
    batch.DeleteRange(KeyRange::From("c"));
    Must(db_->Write(batch, {.sync = true}));
    Must(db_->Put("d", "unsynced"));
    const std::string name = NamesEndingIn(db_.path(), ".log").front();
    bytes_ = ReadFile(db_.path() / name);
    path_ = folder_.path() / ("copy of " + name);
  }

  RecordsReport Inspect(const std::string& bytes) {
    WriteFile(path_, bytes);
    records_.clear();
    writes_.clear();
    return Must(InspectRecords(
        path_, {.on_record = [&](const FileRecord& record) { records_.push_back(record); },
                .on_write = [&](const StoredWrite& write) { writes_.push_back(write); }}));
  }

  TestDb db_{{.map_log = false}};
  const TempDir folder_;
  fs::path path_;
  std::string bytes_;
  std::vector<FileRecord> records_;
  std::vector<StoredWrite> writes_;
};

TEST_F(LogInspectionTest, GivesEachBatchAndWrite) {
  const RecordsReport report = Inspect(bytes_);
  EXPECT_OK(report.damage);
  EXPECT_FALSE(report.torn_tail);
  EXPECT_EQ(report.records, 3U);
  EXPECT_EQ(report.end, bytes_.size());
  ASSERT_EQ(records_.size(), 4U);
  EXPECT_TRUE(records_[2].marker);
  ASSERT_EQ(writes_.size(), 4U);
  EXPECT_TRUE(writes_[0].expires_at.has_value());
  EXPECT_EQ(writes_[1].kind, StoredWrite::Kind::kDelete);
  EXPECT_EQ(writes_[1].family_id, 1U);
  EXPECT_EQ(writes_[2].range.begin_key(), "c");
  EXPECT_EQ(writes_[2].range.end_key(), std::nullopt);
  EXPECT_EQ(writes_[3].sequence, 4U);
}

TEST_F(LogInspectionTest, AGapThatALiveWriterFillsIsNoDamage) {
  ASSERT_OK(Inspect(bytes_).damage);
  const uint64_t gap = records_[1].offset;
  const uint64_t size = records_[2].offset - gap;
  const std::string unfilled = std::string(bytes_).replace(gap, size, size, '\0');
  EXPECT_ERROR(Inspect(unfilled).damage, StatusCode::kCorruption);
  const RecordsReport report = Must(
      InspectRecords(path_, {.on_record = [&](const FileRecord&) { WriteFile(path_, bytes_); }}));
  EXPECT_OK(report.damage);
  EXPECT_EQ(report.end, gap);
}

TEST_F(LogInspectionTest, TellsATornTailFromDamage) {
  const RecordsReport torn = Inspect(bytes_.substr(0, bytes_.size() - 1));
  EXPECT_TRUE(torn.torn_tail);
  EXPECT_OK(torn.damage);

  const uint64_t synced = records_[1].offset;
  FlipBit(bytes_, synced + 21);
  const RecordsReport damaged = Inspect(bytes_);
  EXPECT_ERROR(damaged.damage, StatusCode::kCorruption, {std::to_string(synced)});
  EXPECT_EQ(damaged.records, 1U);

  path_ = folder_.path() / "renamed.log";
  WriteFile(path_, bytes_);
  EXPECT_ERROR(InspectRecords(path_), StatusCode::kCorruption, {"its name"});
}

TEST(FileInspectionTest, AManifestNamesTheTablesThatCameAndWent) {
  TestDb db({.family = ManualFamily()});
  FlushOverlappingRuns(db->DefaultFamily(), 2, 10);
  const std::vector<FileInfo> flushed = Must(db->ListFiles());
  ASSERT_OK(db->Compact());
  std::vector<std::string> tables;
  const auto note = [&](const ManifestChange& change) {
    if (change.kind == "table") tables.push_back(std::get<std::string>(change.fields[0].value));
  };
  EXPECT_OK(Must(InspectRecords(db.path() / "MANIFEST", {.on_change = note})).damage);
  EXPECT_THAT(tables, ElementsAre(flushed[1].name, flushed[0].name, Must(db->ListFiles())[0].name));
}

TEST(FileInspectionTest, RefusesWhatIsNotItsFile) {
  const TempDir folder;
  const fs::path path = folder.path() / "000001.sst";
  EXPECT_ERROR(IdentifyFile(path), StatusCode::kNotFound, {"000001.sst"});
  EXPECT_ERROR(IdentifyFile(folder.path()), StatusCode::kInvalidArgument, {"folder"});
  WriteFile(path, "");
  EXPECT_ERROR(IdentifyFile(path), StatusCode::kInvalidArgument, {"empty"});
  WriteFile(path, "Tamis");
  EXPECT_ERROR(InspectRecords(path), StatusCode::kInvalidArgument, {"no table, log"});
  EXPECT_ERROR(InspectTable(path), StatusCode::kCorruption);
  EXPECT_ERROR(InspectTable(path, {.probes = 100'000'001}), StatusCode::kInvalidArgument);
}

}  // namespace
}  // namespace tamis::test
