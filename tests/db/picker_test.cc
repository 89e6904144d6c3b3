// The decisions of compaction, which are pure functions.
#include "db/jobs/compaction/picker.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <string>
#include <vector>

#include "db/jobs/filter_budget.h"
#include "db/tree/visibility.h"

namespace tamis::internal {
namespace {

std::vector<RunShape> Sized(const std::vector<uint64_t>& sizes) {
  std::vector<RunShape> runs;
  runs.reserve(sizes.size());
  for (const uint64_t size : sizes) runs.push_back({size});
  return runs;
}

TEST(Picker, WhileBusyWaitsForEightOfASize) {
  EXPECT_EQ(PickRuns({}, 0, Pace::kBusy), std::nullopt);
  EXPECT_EQ(PickRuns(Sized({10, 10, 10, 10, 10, 10, 10, 800}), 0, Pace::kBusy), std::nullopt);
  EXPECT_EQ(PickRuns(Sized({10, 10, 10, 10, 10, 10, 10, 10, 800}), 0, Pace::kBusy), (Pick{0, 8}));
}

TEST(Picker, WhenQuietMergesAsFarAsItPays) {
  EXPECT_EQ(PickRuns(Sized({10, 10, 800}), 0, Pace::kQuiet), (Pick{0, 2}));
  EXPECT_EQ(PickRuns(Sized({10, 10, 25, 60}), 0, Pace::kQuiet), (Pick{0, 4}));
  EXPECT_EQ(PickRuns(Sized({10, 100, 1000}), 0, Pace::kQuiet), std::nullopt);
}

TEST(Picker, JoinsRunsThatDoNotOverlap) {
  std::vector<RunShape> runs = Sized({5, 10, 5000});
  runs[1].overlaps_next = false;
  EXPECT_EQ(PickRuns(runs, 0, Pace::kBusy), (Pick{1, 2, MergeReason::kDisjoint}));
}

TEST(Picker, MergesEverythingForEnoughGarbage) {
  std::vector<RunShape> runs = Sized({10, 1000});
  runs[0].garbage = 300;
  EXPECT_EQ(PickRuns(runs, 0, Pace::kBusy), std::nullopt);
  EXPECT_EQ(PickRuns(runs, 0, Pace::kQuiet), (Pick{0, 2, MergeReason::kGarbage}));
  runs[0].garbage = 600;
  EXPECT_EQ(PickRuns(runs, 0, Pace::kBusy), (Pick{0, 2, MergeReason::kGarbage}));
  EXPECT_EQ(PickRuns(runs, 1, Pace::kBusy), std::nullopt) << "the garbage may lie in the busy run";
}

TEST(Picker, ReplacesWeakFiltersOnlyWhenQuiet) {
  std::vector<RunShape> runs = Sized({10, 1000});
  runs[0].weak_filter = true;
  EXPECT_EQ(PickRuns(runs, 0, Pace::kBusy), std::nullopt);
  EXPECT_EQ(PickRuns(runs, 0, Pace::kQuiet), (Pick{0, 1, MergeReason::kWeakFilters}));
}

TEST(Picker, AlwaysFindsAMergeBeforeWritesStop) {
  std::vector<uint64_t> sizes(kSlowRuns);
  for (size_t i = 0; i < kSlowRuns; ++i) sizes[i] = uint64_t{1} << (2 * i);
  EXPECT_NE(PickRuns(Sized(sizes), 0, Pace::kBusy), std::nullopt);
}

TEST(Picker, AboveALongMergeStillAsksForSomeGrowth) {
  EXPECT_EQ(PickRuns(Sized({1, 1000}), 2 * kSlowRuns, Pace::kBusy), std::nullopt);
  EXPECT_EQ(PickRuns(Sized({1, 1, 1000}), 2 * kSlowRuns, Pace::kBusy), (Pick{0, 2}));
}

// A tree of new random keys, in which a run's size is its count of keys.
struct Simulation {
  static constexpr uint64_t kFlushKeys = 400'000;  // of 116-byte rows in a default memstore

  void Flush() {
    Put(0, 0, kFlushKeys, /*from_flush=*/true);
    loaded += kFlushKeys;
    most_runs = std::max(most_runs, runs.size());
    Merge(Pace::kBusy);
  }

  void Merge(Pace pace) {
    for (;;) {
      std::vector<RunShape> shapes;
      shapes.reserve(runs.size());
      for (const RunFilter& run : runs) shapes.push_back({run.keys});
      const std::optional<Pick> pick = PickRuns(shapes, 0, pace);
      if (!pick) return;
      uint64_t keys = 0;
      for (size_t i = 0; i < pick->count; ++i) keys += runs[pick->first + i].keys;
      Put(pick->first, pick->count, keys, /*from_flush=*/false);
    }
  }

  void Put(size_t first, size_t replaced, uint64_t keys, bool from_flush) {
    const auto begin = runs.begin() + static_cast<ptrdiff_t>(first);
    const auto place = runs.erase(begin, begin + static_cast<ptrdiff_t>(replaced));
    const double bits = PlanFilter({}, keys, runs, from_flush).bits_per_key;
    runs.insert(place, {keys, keys, static_cast<uint64_t>(static_cast<double>(keys) * bits / 8)});
    written += keys;
  }

  double amplification() const {
    return static_cast<double>(written) / static_cast<double>(loaded);
  }
  // For an absent key, if every filter were a Ribbon with 2% of spare rows.
  double wasted_reads() const {
    double reads = 0;
    for (const RunFilter& run : runs)
      reads += std::exp2(-8 * static_cast<double>(run.filter_bytes) /
                         static_cast<double>(run.keys) / 1.02);
    return reads;
  }
  double bits_per_key() const {
    double bits = 0;
    for (const RunFilter& run : runs) bits += 8 * static_cast<double>(run.filter_bytes);
    return bits / static_cast<double>(loaded);
  }

  std::vector<RunFilter> runs;
  uint64_t loaded = 0;
  uint64_t written = 0;
  size_t most_runs = 0;
};

TEST(Picker, ABillionKeysKeepFewRunsAndLittleRewriting) {
  Simulation tree;
  size_t most_settled_runs = 0;
  double most_amplification = 0;
  while (tree.loaded < 1'000'000'000) {
    tree.Flush();
    ASSERT_LE(tree.bits_per_key(), 10.3);
    Simulation settled = tree;
    settled.Merge(Pace::kQuiet);
    ASSERT_LE(settled.bits_per_key(), 10.3);
    ASSERT_LE(settled.wasted_reads(), 0.004) << tree.loaded;
    most_settled_runs = std::max(most_settled_runs, settled.runs.size());
    most_amplification = std::max(most_amplification, settled.amplification());
  }
  RecordProperty("most_runs", std::to_string(tree.most_runs));
  RecordProperty("most_settled_runs", std::to_string(most_settled_runs));
  RecordProperty("amplification", std::to_string(tree.amplification()));
  RecordProperty("most_settled_amplification", std::to_string(most_amplification));
  EXPECT_LT(tree.most_runs, kSlowRuns);
  EXPECT_LE(most_settled_runs, 8U);
  EXPECT_LE(tree.amplification(), 5);
  EXPECT_LE(most_amplification, 6);
}

TEST(Picker, ABillionKeysWithAPauseAfterEachFlush) {
  Simulation tree;
  while (tree.loaded < 1'000'000'000) {
    tree.Flush();
    tree.Merge(Pace::kQuiet);
  }
  RecordProperty("most_runs", std::to_string(tree.most_runs));
  RecordProperty("amplification", std::to_string(tree.amplification()));
  EXPECT_LE(tree.most_runs, 12U);
  EXPECT_LE(tree.amplification(), 10);
}

TEST(FilterBudget, SmallRunsGetMoreAndTheLargestALittleLess) {
  const std::vector<RunFilter> large = {{64'000, 64'000, 80'000}};
  const std::vector<RunFilter> small = {{4000, 4000, 5000}, {4000, 4000, 5000}};
  EXPECT_NEAR(PlanFilter({}, 1000, {}, false).bits_per_key, 10, 1e-9);
  EXPECT_NEAR(PlanFilter({.auto_compaction = false}, 64'000, large, false).bits_per_key, 10, 1e-9);
  EXPECT_NEAR(PlanFilter({}, 64'000, large, false).bits_per_key, 10.1, 1e-9);
  EXPECT_NEAR(PlanFilter({}, 1000, large, false).bits_per_key, 15.9, 0.1);
  EXPECT_NEAR(PlanFilter({}, 64'000, small, false).bits_per_key, 9.75, 0.01);
}

TEST(FilterBudget, AutoGivesBloomOnlyToFlushesThatWillBeMerged) {
  const std::vector<RunFilter> other = {{1000, 1000, 1250}};
  EXPECT_EQ(PlanFilter({}, 1000, other, true).kind, ChunkKind::kBloom);
  EXPECT_EQ(PlanFilter({}, 1000, other, false).kind, ChunkKind::kRibbon);
  EXPECT_EQ(PlanFilter({}, 1000, {}, true).kind, ChunkKind::kRibbon);
  EXPECT_EQ(PlanFilter({.auto_compaction = false}, 1000, other, true).kind, ChunkKind::kRibbon);
  EXPECT_EQ(PlanFilter({.filter = FilterKind::kBloom}, 1000, other, false).kind, ChunkKind::kBloom);
  EXPECT_EQ(PlanFilter({.filter = FilterKind::kRibbon}, 1000, other, true).kind,
            ChunkKind::kRibbon);
}

// Rows are written "a+7", a put of "a" at sequence 7, and "a-7", a delete. "a*7" is a put that has
// expired. Older runs have `beneath`.
std::string Kept(const std::string& rows, const std::vector<Sequence>& snapshots,
                 std::string_view beneath, const std::vector<RangeDelete>& ranges = {}) {
  const RangeDeletes range_deletes(ranges, snapshots);
  VersionFilter filter(snapshots, range_deletes, /*horizon=*/1, beneath.empty());
  std::istringstream in(rows);
  std::string kept;
  for (std::string word, last; in >> word; last = word) {
    Row row{.key = std::string_view(word).substr(0, 1),
            .value = {},
            .sequence = std::stoull(word.substr(2)),
            .expiry = word[1] == '*' ? 1U : 0U,
            .kind = word[1] == '-' ? RowKind::kDelete : RowKind::kPut,
            .older = last.starts_with(word[0])};
    if (!filter.Keep(
            row, [&](std::string_view key) { return beneath.find(key) != std::string_view::npos; }))
      continue;
    kept += (kept.empty() ? "" : " ") + word.substr(0, 1) +
            (row.kind == RowKind::kPut ? "+" : "-") + std::to_string(row.sequence);
  }
  return kept;
}

TEST(VersionFilter, KeepsWhatSomeReaderCanSee) {
  EXPECT_EQ(Kept("a+9 a+5 b-8 b+3", {}, "ab"), "a+9 b-8");
  EXPECT_EQ(Kept("a+9 a+5 b-8 b+3", {}, "a"), "a+9");
  EXPECT_EQ(Kept("a+9 a+5 b-8 b+3", {}, ""), "a+0");
  EXPECT_EQ(Kept("a+9 a+8 a+5 a+4 a+2", {2, 5}, "a"), "a+9 a+5 a+2");
  EXPECT_EQ(Kept("a-9 a+5 b+9 b-5 b+3", {6}, ""), "a-9 a+0 b+9");
}

TEST(VersionFilter, AnExpiredValueGoesOnHidingOlderOnes) {
  EXPECT_EQ(Kept("a*9 a+5 b*8", {}, "a"), "a-9");
  EXPECT_EQ(Kept("a*9 a+5", {6}, ""), "a-9 a+0");
  EXPECT_EQ(Kept("a*9 a+5", {}, ""), "");
}

TEST(VersionFilter, ARangeDeleteDropsOnlyTheRowsThatNoSnapshotSeesWithoutIt) {
  EXPECT_EQ(Kept("a+5 b+9 b+3 c+2", {}, "abc", {{"a", "c", 7}}), "b+9 c+2");
  EXPECT_EQ(Kept("a+6 a+4 b+2", {5}, "ab", {{"a", "c", 7}}), "a+4 b+2");
  EXPECT_EQ(Kept("a+6 a+4 b+2", {5}, "ab", {{"a", "c", 7}, {"b", "c", 3}}), "a+4");
}

}  // namespace
}  // namespace tamis::internal
