// The process dies, and the next open keeps every write that had returned.

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/child_process.h"
#include "tests/support/files.h"
#include "tests/support/ledger.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

// What a crash before one file call would leave, and how many entries had been written by then.
struct CrashPoint {
  FolderImage image;
  uint64_t acknowledged;
};

// Records a crash point before each call that changes a file.
void RecordCrashPoints(TestDb& db, const uint64_t& acknowledged, std::vector<CrashPoint>& points) {
  db.files().Intercept([&](const FileCall& call) {
    if (call.op == FileOp::kCreate || call.op == FileOp::kAppend || call.op == FileOp::kSync ||
        call.op == FileOp::kRemove || call.op == FileOp::kRename) {
      FolderImage image = db.Photograph();
      if (points.empty() || points.back().image != image) {
        points.push_back({std::move(image), acknowledged});
      }
    }
    return Status();
  });
}

// Whether `db` holds the first `acknowledged` entries, and at most the one that was under way.
testing::AssertionResult Recovered(const Db& db, uint64_t acknowledged) {
  const Entries entries = ReadEntries(db);
  if (entries == FirstEntries(acknowledged) || entries == FirstEntries(acknowledged + 1)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << acknowledged << " entries were acknowledged, but there are "
                                     << entries.size() << ": " << testing::PrintToString(entries);
}

TEST(CrashTest, BeforeAnyFileCallLosesNothing) {
  std::vector<CrashPoint> points;
  uint64_t acknowledged = 0;
  TestDb db({.family = FamilyOptions{.memstore_size = 2 << 10, .file_size = 1 << 10}});
  ASSERT_OK(db->Close());
  RecordCrashPoints(db, acknowledged, points);
  ASSERT_OK(db.ReopenFrom({}));
  while (acknowledged < 80) {
    ASSERT_OK(WriteEntry(*db, acknowledged, {.sync = acknowledged % 9 == 0}));
    ++acknowledged;
    db.executor().Step();
    if (acknowledged % 35 == 0) Must(db->Compact());
    if (acknowledged % 25 == 0) Must(db.Reopen());
  }
  db.files().Intercept(nullptr);

  ASSERT_GT(points.size(), 150);
  for (size_t i = 0; i < points.size(); ++i) {
    SCOPED_TRACE("crash point " + std::to_string(i));
    ASSERT_OK(db.ReopenFrom(points[i].image));
    ASSERT_TRUE(Recovered(*db, points[i].acknowledged));
    ASSERT_OK(db->WaitForIdle());
    ASSERT_EQ(NamesEndingIn(db.path(), ".sst").size(), db.metric(Metric::kFiles));
  }
}

TEST(CrashTest, DuringRecoveryLosesNothing) {
  constexpr uint64_t kEntries = 60;
  std::vector<CrashPoint> points;
  TestDb db({.family = TinyFamily()});
  for (uint64_t number = 0; number < kEntries; ++number) ASSERT_OK(WriteEntry(*db, number));
  const FolderImage crashed = db.Photograph();
  ASSERT_OK(db->Close());
  RecordCrashPoints(db, kEntries, points);
  ASSERT_OK(db.ReopenFrom(crashed));
  ASSERT_OK(db->WaitForIdle());
  db.files().Intercept(nullptr);

  ASSERT_GT(points.size(), 5);
  for (const CrashPoint& point : points) {
    ASSERT_OK(db.ReopenFrom(point.image));
    ASSERT_EQ(ReadEntries(*db), FirstEntries(kEntries));
  }
}

// The three ways in which bytes from `offset` on may have missed the disk.
std::vector<std::string> TornAt(const std::string& bytes, size_t offset) {
  const std::string kept = bytes.substr(0, offset);
  const size_t lost = bytes.size() - offset;
  return {kept, kept + std::string(lost, '\0'), kept + Random(offset).Bytes(lost)};
}

// The file ending in `suffix` that is longer in `after` than in `before`.
std::string GrownFile(const FolderImage& before, const FolderImage& after,
                      std::string_view suffix) {
  for (const auto& [name, bytes] : before) {
    if (name.ends_with(suffix) && after.at(name).size() > bytes.size()) return name;
  }
  throw std::runtime_error("no file has grown");
}

TEST(CrashTest, ATornBatchIsWholeOrGoneAndLaterWritesSurvive) {
  TestDb db({.family = TinyFamily(), .map_log = false});
  ASSERT_OK(WriteEntry(*db, 0, {.sync = true}));
  ASSERT_OK(WriteEntry(*db, 1));
  const FolderImage before = db.Photograph();
  ASSERT_OK(WriteEntry(*db, 2));
  const FolderImage whole = db.Photograph();
  const std::string log = GrownFile(before, whole, ".log");

  FolderImage image = whole;
  for (size_t cut = before.at(log).size(); cut <= whole.at(log).size(); ++cut) {
    for (const std::string& torn : TornAt(whole.at(log), cut)) {
      SCOPED_TRACE("torn at " + std::to_string(cut));
      image[log] = torn;
      Entries expected = FirstEntries(torn == whole.at(log) ? 3 : 2);
      ASSERT_OK(db.ReopenFrom(image));
      ASSERT_EQ(ReadEntries(*db), expected);
      ASSERT_OK(WriteEntry(*db, 9));
      expected.insert(9);
      ASSERT_OK(db.Crash());
      ASSERT_EQ(ReadEntries(*db), expected);
    }
  }
}

TEST(CrashTest, RecoveryStopsAtAGapInUnsyncedWrites) {
  TestDb db({.family = TinyFamily(), .map_log = false});
  ASSERT_OK(WriteEntry(*db, 0, {.sync = true}));
  ASSERT_OK(WriteEntry(*db, 1));
  const FolderImage before = db.Photograph();
  for (uint64_t number = 2; number < 6; ++number) ASSERT_OK(WriteEntry(*db, number));
  FolderImage image = db.Photograph();
  const std::string log = GrownFile(before, image, ".log");
  FlipBit(image[log], before.at(log).size() + 50);
  ASSERT_OK(db.ReopenFrom(image));
  EXPECT_EQ(ReadEntries(*db), FirstEntries(2));
}

TEST(CrashTest, ATornManifestRecordLosesNothing) {
  TestDb db({.family = TinyFamily()});
  for (uint64_t number = 0; number < 5; ++number) ASSERT_OK(WriteEntry(*db, number));
  const size_t committed = db.Photograph().at("MANIFEST").size();
  FolderImage image;
  db.files().Intercept([&](const FileCall& call) {
    if (call.Is(FileOp::kSync, "MANIFEST") || call.Is(FileOp::kSync, "MANIFEST.tmp")) {
      if (image.empty()) image = db.Photograph();
    }
    return Status();
  });
  ASSERT_OK(db->Flush());
  db.files().Intercept(nullptr);

  const std::string manifest = image.at("MANIFEST");
  ASSERT_GT(manifest.size(), committed);
  for (size_t cut = committed; cut <= manifest.size(); ++cut) {
    for (const std::string& torn : TornAt(manifest, cut)) {
      SCOPED_TRACE("torn at " + std::to_string(cut));
      image["MANIFEST"] = torn;
      ASSERT_OK(db.ReopenFrom(image));
      ASSERT_EQ(ReadEntries(*db), FirstEntries(5));
    }
  }
}

TEST(CrashTest, AnEmptySyncedBatchSyncsEarlierWrites) {
  TestDb db;
  ASSERT_OK(db->Put("key", "value"));
  db.files().ResetCounts();
  ASSERT_OK(db->Write({}, {.sync = true}));
  EXPECT_EQ(db.files().calls(FileOp::kSync, ".log"), 1);
}

class KillTest : public testing::TestWithParam<bool> {};

TEST_P(KillTest, KeepsEveryAcknowledgedWrite) {
  // Large enough for the log to reach the size at which it is mapped.
  const Options options{.family = FamilyOptions{.memstore_size = 400 << 10}, .map_log = GetParam()};
  const TempDir folder;
  uint64_t next = 0;
  for (const uint64_t writes : {1U, 40U, 1500U, 4000U, 300U}) {
    ChildProcess writer([&](const ChildProcess::Report& report) {
      const Db db = Must(Db::Open(folder.path(), options));
      for (uint64_t number = next;; ++number) {
        Must(WriteEntry(db, number));
        report(number + 1);
      }
    });
    for (uint64_t i = 0; i < writes; ++i) ASSERT_EQ(writer.NextReport(), ++next);
    writer.Kill();
    while (const std::optional<uint64_t> count = writer.NextReport()) next = *count;
    ASSERT_TRUE(Recovered(Must(Db::Open(folder.path(), options)), next));
  }
}

INSTANTIATE_TEST_SUITE_P(MappedLog, KillTest, testing::Bool());

}  // namespace
}  // namespace tamis::test
