#include "db/compaction/picker.h"

#include <algorithm>

namespace tamis::internal {
namespace {

constexpr double kBusyGrowth = 5.5;
// A tree is settled when each run is over twice the size of all newer ones together.
constexpr double kQuietGrowth = 1.5;
// From this count of runs on, the growth that is asked for falls, to nothing at kSlowRuns.
constexpr size_t kEasyRuns = 14;
// Each input has buffers and a descriptor.
constexpr size_t kWidestMerge = 64;

double NeededGrowth(size_t run_count, Pace pace) {
  const double crowding =
      static_cast<double>(std::clamp(run_count, kEasyRuns, kSlowRuns) - kEasyRuns) /
      (kSlowRuns - kEasyRuns);
  const double busy = kBusyGrowth - (kBusyGrowth - 1) * crowding;
  return pace == Pace::kQuiet ? std::min(busy, kQuietGrowth) : busy;
}

}  // namespace

std::optional<Pick> PickRuns(std::span<const RunShape> runs, size_t older_runs, Pace pace) {
  // Runs that do not overlap are joined without a rewrite.
  for (size_t first = 0; first + 1 < runs.size(); ++first) {
    if (!runs[first].overlaps_next) return Pick{first, 2};
  }

  // When quiet, the widest merge that pays, so that nothing is written twice. When busy, the one
  // with the most growth.
  const double needed = NeededGrowth(runs.size() + older_runs, pace);
  std::optional<Pick> best;
  double best_score = 0;
  for (size_t first = 0; first < runs.size(); ++first) {
    uint64_t total = runs[first].bytes;
    uint64_t largest = std::max<uint64_t>(total, 1);
    for (size_t count = 2; count <= std::min(kWidestMerge, runs.size() - first); ++count) {
      total += runs[first + count - 1].bytes;
      largest = std::max(largest, runs[first + count - 1].bytes);
      const double growth = static_cast<double>(total) / static_cast<double>(largest);
      const double score = pace == Pace::kQuiet ? static_cast<double>(count) : growth;
      if (growth >= needed && score > best_score) {
        best = Pick{first, count};
        best_score = score;
      }
    }
  }
  return best;
}

}  // namespace tamis::internal
