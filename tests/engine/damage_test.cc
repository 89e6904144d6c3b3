// Damaged files give an error that names them: never a wrong answer, and never a new database.

#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/files.h"
#include "tests/support/ledger.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"
#include "util/coding.h"
#include "util/hash.h"

namespace tamis::test {
namespace {

constexpr size_t kMagicSize = 8;
constexpr size_t kVersionSize = 4;

// The other logs of an image are empty spares.
std::string LiveLog(const FolderImage& image) {
  std::string longest;
  for (const auto& [name, bytes] : image) {
    if (name.ends_with(".log") && (longest.empty() || bytes.size() > image.at(longest).size())) {
      longest = name;
    }
  }
  return longest;
}

// Opens `image`, and checks that a refusal leaves the folder as it was.
Status TryOpen(TestDb& db, const FolderImage& image) {
  Status status = db.ReopenFrom(image);
  EXPECT_TRUE(status.ok() || ReadFolder(db.path()) == image) << "changed: " << status.ToString();
  return status;
}

// Flips a bit in `file`, and gives the offset at which the open then reports corruption.
size_t ReportedOffset(TestDb& db, FolderImage image, const std::string& file, size_t flipped) {
  constexpr std::string_view kWord = "offset ";
  FlipBit(image.at(file), flipped);
  const Status status = TryOpen(db, image);
  EXPECT_ERROR(status, StatusCode::kCorruption, {file, kWord}) << "flipped at " << flipped;
  return std::stoull(status.message().substr(status.message().find(kWord)).substr(kWord.size()));
}

TEST(DamageTest, InTheMiddleOfSyncedLogRecordsIsCorruption) {
  TestDb db({.map_log = false});
  std::vector<uint64_t> ends;
  for (uint64_t number = 0; number < 1000; ++number) {
    ASSERT_OK(WriteEntry(*db, number, {.sync = true}));
    ends.push_back(db.files().bytes(FileOp::kAppend, ".log"));
  }
  const FolderImage healthy = db.Photograph();
  const std::string log = LiveLog(healthy);
  for (size_t offset = ends[499]; offset < ends[500]; offset += 5) {
    const size_t named = ReportedOffset(db, healthy, log, offset);
    EXPECT_GT(named, ends[498]);
    EXPECT_LE(named, offset);
  }
}

TEST(DamageTest, InTheMiddleOfTheManifestIsCorruption) {
  TestDb db({.family = ManualFamily()});
  FlushOverlappingRuns(db->DefaultFamily(), 100, 1);
  const FolderImage healthy = db.Photograph();
  const size_t middle = healthy.at("MANIFEST").size() / 2;
  for (size_t offset = middle; offset < middle + 150; offset += 5) {
    EXPECT_LE(ReportedOffset(db, healthy, "MANIFEST", offset), offset);
  }
}

// A closed database with entries both in tables and in its log.
class ClosedDamageTest : public testing::Test {
 protected:
  static constexpr uint64_t kEntries = 6;

  ClosedDamageTest() {
    for (uint64_t number = 0; number < kEntries; ++number) {
      Must(WriteEntry(*db_, number, {.sync = true}));
      if (number != 2) continue;
      Must(db_->Flush());
      Must(Must(db_->FindFamily(kMirrorFamilyName)).Flush());
      Must(db_->WaitForIdle());
    }
    crashed_ = db_.Photograph();
    Must(db_->Close());
    closed_ = db_.Photograph();
    needed_ = NamesEndingIn(db_.path(), ".sst");
    needed_.insert(needed_.end(), {"MANIFEST", LiveLog(closed_)});
  }

  TestDb db_{{.family = TinyFamily()}};
  FolderImage crashed_;
  FolderImage closed_;
  std::vector<std::string> needed_;
};

TEST_F(ClosedDamageTest, AnyFlipInTheLogOrManifestIsRefusedOrHarmless) {
  for (const std::string& file : {LiveLog(closed_), std::string("MANIFEST")}) {
    size_t refused = 0;
    for (size_t offset = 0; offset < closed_.at(file).size(); ++offset) {
      SCOPED_TRACE(file + " at " + std::to_string(offset));
      FolderImage image = closed_;
      FlipBit(image[file], offset);
      const Status status = TryOpen(db_, image);
      if (status.ok()) {
        ASSERT_EQ(ReadEntries(*db_), FirstEntries(kEntries));
        continue;
      }
      ++refused;
      ASSERT_ERROR(status, StatusCode::kCorruption, {file});
    }
    EXPECT_GT(refused, closed_.at(file).size() / 2);
  }
}

TEST_F(ClosedDamageTest, AMissingFileIsNoticed) {
  for (const FolderImage& healthy : {closed_, crashed_}) {
    for (const std::string& file : needed_) {
      FolderImage image = healthy;
      image.erase(file);
      EXPECT_ERROR(TryOpen(db_, image), StatusCode::kCorruption, {file});
    }
  }
}

TEST_F(ClosedDamageTest, AnEmptiedFileIsNoticed) {
  for (const FolderImage& healthy : {closed_, crashed_}) {
    for (const std::string& file : needed_) {
      FolderImage image = healthy;
      image.at(file).clear();
      EXPECT_ERROR(TryOpen(db_, image), StatusCode::kCorruption, {file});
    }
  }
}

TEST_F(ClosedDamageTest, AManifestCutShortIsRefusedOrHarmless) {
  for (size_t size = 0; size < closed_.at("MANIFEST").size(); ++size) {
    SCOPED_TRACE("cut to " + std::to_string(size));
    FolderImage image = closed_;
    image["MANIFEST"].resize(size);
    if (const Status status = TryOpen(db_, image); status.ok()) {
      ASSERT_EQ(ReadEntries(*db_), FirstEntries(kEntries));
    } else {
      ASSERT_ERROR(status, StatusCode::kCorruption);
    }
  }
}

TEST_F(ClosedDamageTest, AFutureVersionIsNamedAsSuch) {
  for (const std::string& file : needed_) {
    FolderImage image = closed_;
    std::string& bytes = image.at(file);
    const bool table = file.ends_with(".sst");
    const size_t version = table ? bytes.size() - kMagicSize - kVersionSize : kMagicSize;
    bytes.at(version) = 99;
    EXPECT_ERROR(TryOpen(db_, image), StatusCode::kCorruption, {file, "offset"});
    // A later release would have written the checksum that goes with it, and not just any.
    const size_t checksum = table ? version - 4 : version + kVersionSize;
    FlipBit(bytes, checksum);
    EXPECT_ERROR(TryOpen(db_, image), StatusCode::kCorruption, {file, "offset"});
    const uint64_t number = file == "MANIFEST" ? 0 : std::stoull(file);
    internal::Store(&bytes[checksum],
                    table ? internal::Checksum(bytes.substr(checksum - 16, 16), 99)
                          : internal::Checksum(bytes.substr(0, 12) + bytes.substr(16, 8), number));
    EXPECT_ERROR(TryOpen(db_, image), StatusCode::kUnsupportedVersion, {file, "99"});
  }
}

TEST_F(ClosedDamageTest, ALostLockFileIsMadeAgain) {
  closed_.erase("LOCK");
  ASSERT_OK(db_.ReopenFrom(closed_));
  EXPECT_EQ(ReadEntries(*db_), FirstEntries(kEntries));
}

TEST(DamageTest, ALogMissingBetweenOthersIsNoticed) {
  TestDb db;
  const Family idle = Must(db->OpenFamily("idle"));
  for (uint64_t i = 0; i < 4; ++i) {
    ASSERT_OK(idle.Put(Key(i), Value(i), {.sync = true}));
    PutAndFlush(db->DefaultFamily(), NumberedRows(1, i));
  }
  ASSERT_OK(db->Close());
  FolderImage image = db.Photograph();
  const std::vector<std::string> logs = NamesEndingIn(db.path(), ".log");
  ASSERT_GE(logs.size(), 4);
  image.erase(logs[1]);
  EXPECT_ERROR(TryOpen(db, image), StatusCode::kCorruption, {logs[1]});
}

TEST(DamageTest, TablesThatChangedPlacesAreNoticed) {
  TestDb db({.family = ManualFamily()});
  PutAndFlush(db->DefaultFamily(), {{"key", "old"}});
  PutAndFlush(db->DefaultFamily(), {{"key", "new"}});
  ASSERT_OK(db->Close());
  FolderImage image = db.Photograph();
  const std::vector<std::string> tables = NamesEndingIn(db.path(), ".sst");
  std::swap(image.at(tables.at(0)), image.at(tables.at(1)));
  EXPECT_ERROR(TryOpen(db, image), StatusCode::kCorruption, {".sst"});
}

// One table of several blocks, above an older one whose values must never show.
class TableDamageTest : public testing::Test {
 protected:
  TableDamageTest() {
    for (const auto& [key, value] : rows_) Must(db_->Put(key, "stale"));
    Must(db_->Flush());
    PutAndFlush(db_->DefaultFamily(), rows_);
    table_ = Must(db_->ListFiles()).at(0).name;
    Must(db_->Close());
    healthy_ = db_.Photograph();
  }

  Status OpenWithFlipAt(size_t offset) {
    FolderImage image = healthy_;
    FlipBit(image.at(table_), offset);
    return db_.ReopenFrom(image);
  }

  // Reads every row by lookup and by scan, and counts the errors. A wrong answer fails the test.
  size_t FailedReads() {
    std::vector<Status> errors;
    Iterator it = db_->NewIterator({}, {.fill_cache = false});
    for (const auto& [key, value] : rows_) {
      if (it.Valid()) {
        EXPECT_EQ(it.key(), key);
        EXPECT_EQ(it.value(), value);
        it.Next();
      } else {
        errors.push_back(it.status());
      }
      if (const auto found = db_->Get(key); found.ok()) {
        EXPECT_EQ(*found, value);
      } else {
        errors.push_back(found.status());
      }
    }
    for (const Status& error : errors) {
      EXPECT_ERROR(error, StatusCode::kCorruption, {table_, "offset"});
    }
    return errors.size();
  }

  const Rows rows_ = NumberedRows(30);
  TestDb db_{{.family = FamilyOptions{
                  .memstore_size = 64 << 10, .block_size = 256, .auto_compaction = false}}};
  std::string table_;
  FolderImage healthy_;
};

TEST_F(TableDamageTest, EveryFlipIsNoticedAndNoneGivesAWrongAnswer) {
  size_t at_open = 0;
  size_t at_read = 0;
  size_t in_filter = 0;
  for (size_t offset = 0; offset < healthy_.at(table_).size() && !HasFailure(); ++offset) {
    SCOPED_TRACE("offset " + std::to_string(offset));
    if (const Status status = OpenWithFlipAt(offset); !status.ok()) {
      ++at_open;
      EXPECT_ERROR(status, StatusCode::kCorruption, {table_, "offset"});
    } else if (FailedReads() > 0) {
      ++at_read;
    } else {
      ++in_filter;
      EXPECT_EQ(db_.metric(Metric::kFilterChunksDamaged), 1);
    }
  }
  EXPECT_GT(at_open, 0);
  EXPECT_GT(at_read, 0);
  EXPECT_GT(in_filter, 0);
}

TEST_F(TableDamageTest, ACompactionStopsAndKeepsItsInputs) {
  ASSERT_OK(OpenWithFlipAt(400));
  const size_t failed = FailedReads();
  ASSERT_GT(failed, 0);
  EXPECT_ERROR(db_->Compact(), StatusCode::kCorruption, {table_});
  EXPECT_EQ(FailedReads(), failed);
  EXPECT_OK(db_->Put("later", "still accepted"));
  EXPECT_OK(db_->Flush());
}

TEST_F(TableDamageTest, ATableCutShortWhileOpenGivesErrors) {
  ASSERT_OK(db_.ReopenFrom(healthy_));
  std::filesystem::resize_file(db_.path() / table_, 100);
  EXPECT_GT(FailedReads(), 0);
}

}  // namespace
}  // namespace tamis::test
