// Descriptors, logs, the manifest and memory stay bounded.

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/files.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

// Lowers the process's limit on descriptors while it lives.
class DescriptorLimit {
 public:
  explicit DescriptorLimit(rlim_t limit) {
    EXPECT_EQ(getrlimit(RLIMIT_NOFILE, &original_), 0);
    const rlimit lowered{limit, original_.rlim_max};
    EXPECT_EQ(setrlimit(RLIMIT_NOFILE, &lowered), 0);
  }
  DescriptorLimit(const DescriptorLimit&) = delete;
  DescriptorLimit& operator=(const DescriptorLimit&) = delete;
  ~DescriptorLimit() { setrlimit(RLIMIT_NOFILE, &original_); }

 private:
  rlimit original_{};
};

size_t OpenDescriptors() { return NamesEndingIn("/proc/self/fd", "").size(); }

uint64_t LogBytesOnDisk(const TestDb& db) {
  uint64_t bytes = 0;
  for (const std::string& name : NamesEndingIn(db.path(), ".log")) {
    bytes += std::filesystem::file_size(db.path() / name);
  }
  return bytes;
}

TEST(ResourceTest, AThousandOverlappingTablesWorkWithFewDescriptors) {
  const size_t before = OpenDescriptors();
  const DescriptorLimit limit(256);
  TestDb db({.family = FamilyOptions{.memstore_size = 8 << 10, .auto_compaction = false}});
  const Rows rows = FlushOverlappingRuns(db->DefaultFamily(), 1000, 2);
  ASSERT_OK(db.Reopen());
  ASSERT_EQ(db.metric(Metric::kFiles), 1000);
  EXPECT_EQ(Scan(db->DefaultFamily()), rows);
  const VerifyReport report = Must(db->Verify());
  EXPECT_TRUE(report.problems.empty());
  EXPECT_EQ(report.tables, 1000);
  ASSERT_OK(db->Compact());
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows));
  EXPECT_LE(db.files().most_readable_files(), db.options().max_open_files + 1);

  const Iterator it = db->NewIterator();
  ASSERT_TRUE(it.Valid());
  ASSERT_OK(db->Close());
  EXPECT_EQ(OpenDescriptors(), before);
}

TEST(ResourceTest, TheManifestFollowsTheLiveTablesAndNotTheHistory) {
  TestDb db({.family = TinyFamily()});
  uintmax_t largest = 0;
  for (uint64_t i = 0; i < 3000; ++i) {
    PutAndFlush(db->DefaultFamily(), {{"key", Value(i)}});
    largest = std::max(largest, std::filesystem::file_size(db.path() / "MANIFEST"));
  }
  const uint64_t written =
      db.files().bytes(FileOp::kAppend, "MANIFEST") + db.files().bytes(FileOp::kAppend, ".tmp");
  EXPECT_LT(largest, written / 2);
  ASSERT_OK(db.Crash());
  EXPECT_TRUE(Holds(db->DefaultFamily(), {{"key", Value(2999)}}));
}

TEST(ResourceTest, LogsStayBoundedBesideAnIdleFamily) {
  TestDb db({.memory_budget = 1 << 20,
             .family = FamilyOptions{.memstore_size = 64 << 10},
             .map_log = false});
  ASSERT_OK(Must(db->OpenFamily("idle")).Put("only", "write"));
  const std::string value = Value(0, 2000);
  for (uint64_t i = 0; i < 10'000; ++i) ASSERT_OK(db->Put("one key", value));
  ASSERT_OK(db->WaitForIdle());
  EXPECT_LT(LogBytesOnDisk(db), db.metric(Metric::kLogBytes) / 4);
  ASSERT_OK(db.Crash());
  EXPECT_TRUE(Holds(Must(db->FindFamily("idle")), {{"only", "write"}}));
}

TEST(ResourceTest, LogsStayFewBesideAFamilyThatFillsSlowly) {
  TestDb db({.family = ManualFamily()});
  const Family slow = Must(db->OpenFamily("slow"));
  for (uint64_t i = 0; i < 200; ++i) {
    ASSERT_OK(slow.Put(Key(i), Value(i)));
    PutAndFlush(db->DefaultFamily(), {{"k", "v"}});
    while (db.executor().Step()) {
    }
    ASSERT_LE(NamesEndingIn(db.path(), ".log").size(), 70);
  }
}

TEST(ResourceTest, ThirtyFamiliesShareASmallBudget) {
  constexpr size_t kBudget = 2 << 20;
  TestDb db({.memory_budget = kBudget});
  std::vector<std::pair<Family, Rows>> families;
  families.reserve(30);
  for (uint64_t i = 0; i < 30; ++i) families.emplace_back(Must(db->OpenFamily(Key(i))), Rows());
  Random random(1);
  uint64_t most = 0;
  for (uint64_t i = 0; i < 12'000; ++i) {
    auto& [family, rows] = *random.Position(families);
    ASSERT_OK(family.Put(Key(i), rows[Key(i)] = Value(i, 500)));
    if (i % 50 == 0) most = std::max(most, db.metric(Metric::kMemoryBytes));
  }
  for (const auto& [family, rows] : families) {
    EXPECT_TRUE(Holds(family, rows));
    most = std::max(most, db.metric(Metric::kMemoryBytes));
  }
  EXPECT_GT(most, kBudget / 4);
  EXPECT_LE(most, kBudget + kBudget / 4);
}

}  // namespace
}  // namespace tamis::test
