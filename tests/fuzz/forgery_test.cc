// Files with valid checksums and impossible contents: the kinds of input that the fuzzers look for.

#include <gtest/gtest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tamis/bloom_filter.h"
#include "tests/fuzz/reseal.h"
#include "tests/fuzz/sandwich.h"
#include "tests/fuzz/specimen.h"
#include "tests/support/assertions.h"
#include "tests/support/temp_dir.h"
#include "util/coding.h"

namespace tamis::fuzz {
namespace {

using internal::Edit;
using test::Must;

// Each row has a raw page to itself, which holds its whole key and then its value.
std::string TableOf(const std::vector<std::string>& keys) {
  return FlushedTable({.block_size = 64, .compression = Compression::kNone},
                      [&](const Db& db, const Family& family) {
                        Snapshot snapshot = db.GetSnapshot();
                        for (const std::string& key : keys)
                          Must(family.Put(key, std::string(40, 'v')));
                        return snapshot;
                      });
}

// Changes the first place that has `from`.
std::string Forge(std::string table, std::string_view from, std::string_view to) {
  return ResealTable(table.replace(table.find(from), from.size(), to));
}

// CheckTable puts a range delete over ["k2", "k3"), which a scan leaps.
TEST(ForgeryTest, RowsOutOfOrderDoNotLeadAScanInACircle) {
  const std::string table = TableOf({"k0a", "k1a", "k2a", "k4a", "k5a", "k6a"});
  ASSERT_OK(CheckTable(table));
  EXPECT_ERROR(CheckTable(Forge(table, "k5a", "k2b")), StatusCode::kCorruption,
               {"000002.sst", "out of order"});
  EXPECT_ERROR(CheckTable(Forge(table, "k0a", "k2b")), StatusCode::kCorruption,
               {"000002.sst", "out of order"});
}

TEST(ForgeryTest, AMergeRefusesRowsThatTheMetadataDenies) {
  const std::string table = TableOf({"k4a", "k5a"});
  EXPECT_ERROR(CheckTable(Forge(table, "k5a", "zzz")), StatusCode::kCorruption,
               {"000002.sst", "does not agree"});
  EXPECT_ERROR(CheckTable(Forge(table, "k4a", "a4a")), StatusCode::kCorruption,
               {"000002.sst", "out of order"});
}

Status RecoverWith(const std::function<void(Edit&)>& change) {
  test::FolderImage image = CrashedDatabase();
  test::WriteFolder(Folder(), image);
  Edit state = ReadState();
  change(state);
  image.at("MANIFEST") = ManifestOf(state);
  return CheckRecovery(image);
}

TEST(ForgeryTest, AManifestThatContradictsItselfIsRefused) {
  const std::vector<std::pair<std::string_view, std::function<void(Edit&)>>> forgeries = {
      {"out of range", [](Edit& state) { state.next_file_number = UINT64_MAX; }},
      {"out of range",
       [](Edit& state) { state.durable = state.log_base = internal::kMaxSequence; }},
      {"default family", [](Edit& state) { state.families[0].name = "usurper"; }},
      {"malformed", [](Edit& state) { state.families[1].name = ""; }},
      {"one name", [](Edit& state) { state.families[1].name = "default"; }},
      {"an id", [](Edit& state) { state.next_family_id = 1; }},
      {"its run", [](Edit& state) { state.tables.begin()->second.run = 1000; }},
      {"no family", [](Edit& state) { state.families.erase(1); }},
      {"a log", [](Edit& state) { state.logs[0] = 0; }},
      {"flushed", [](Edit& state) { state.flushed[0] = 1000; }},
      {"not the table", [](Edit& state) { state.tables.begin()->second.load_sequence = 1000; }},
      {"overlap",
       [](Edit& state) {
         for (auto& [number, table] : state.tables) table.run = 1;
       }},
  };
  ASSERT_OK(RecoverWith([](Edit&) {}));
  for (const auto& [words, change] : forgeries)
    EXPECT_ERROR(RecoverWith(change), StatusCode::kCorruption, {words});
}

TEST(ForgeryTest, FamilyIdsDoNotWrapAround) {
  ASSERT_OK(RecoverWith([](Edit& state) { state.next_family_id = UINT32_MAX - 1; }));
  const Db db = Must(Open());
  EXPECT_OK(db.FindFamily("added"));
  EXPECT_ERROR(db.OpenFamily("one more"), StatusCode::kInvalidArgument, {"4294967295 families"});
}

TEST(ForgeryTest, AFilterThatContradictsItselfIsRefused) {
  const test::TempDir dir;
  const std::filesystem::path path = dir.path() / "forged.bf";
  Must(Must(BloomFilter::Create(100, 0.01)).Save(path));
  const std::string sound = test::ReadFile(path);
  const auto load_with = [&](size_t offset, auto field) {
    std::string bytes = sound;
    internal::Store(bytes.data() + offset, field);
    test::WriteFile(path, ResealFilter(bytes));
    return BloomFilter::Load(path);
  };
  enum Offset : size_t {
    kFlags = 12,
    kStages = 14,
    kRate = 16,
    kLines = 28,
    kHashes = 32,
    kKeys = 36
  };
  ASSERT_OK(load_with(kHashes, kMaxBloomHashes));
  EXPECT_TRUE(Must(load_with(kFlags, uint16_t{2})).lowercase());
  for (const Result<BloomFilter>& forged :
       {load_with(kFlags, uint16_t{4}), load_with(kStages, uint16_t{0}),
        load_with(kStages, uint16_t{2}), load_with(kRate, 0.0), load_with(kRate, 1.0),
        load_with(kRate, std::nan("")), load_with(kLines, 0U), load_with(kLines, UINT32_MAX),
        load_with(kHashes, 0U), load_with(kHashes, kMaxBloomHashes + 1),
        load_with(kKeys, uint64_t{0}), load_with(kKeys, UINT64_MAX)}) {
    EXPECT_ERROR(forged, StatusCode::kCorruption, {"forged.bf", "impossible"});
  }
  // 32 GiB, which must not be asked of the system.
  EXPECT_ERROR(load_with(kLines, uint32_t{1} << 29), StatusCode::kCorruption, {"cut short"});
}

}  // namespace
}  // namespace tamis::fuzz
