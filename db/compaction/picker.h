// The compaction policy, as a pure function of the sizes of the runs.
//
// Runs are merged by size, as in HBase: filters make an extra run cheap for point reads, so a merge
// waits until it is worth its writing. Its worth is its growth, the size of the result over that of
// its largest input. A byte is rewritten about log(data / memstore) / log(growth) times.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace tamis::internal {

// Writes are slowed above the first count of runs, and stop at the second.
inline constexpr size_t kSlowRuns = 24;
inline constexpr size_t kMostRuns = 36;

struct RunShape {
  uint64_t bytes = 0;
  bool overlaps_next = true;  // a file of it overlaps a file of the next older run
};

enum class Pace : uint8_t {
  kBusy,   // writes are coming in, so write as little as the count of runs allows
  kQuiet,  // they have paused, or reads dominate, so merge further
};

// Neighbouring runs, at least two, that become one.
struct Pick {
  size_t first;
  size_t count;

  friend bool operator==(const Pick&, const Pick&) = default;
};

// `runs` are those free to merge, newest first. `older_runs` more lie beneath them.
std::optional<Pick> PickRuns(std::span<const RunShape> runs, size_t older_runs, Pace pace);

}  // namespace tamis::internal
