#pragma once

#include <atomic>
#include <cstddef>

#include "db/tree/catalog.h"
#include "db/tree/family_state.h"
#include "tamis/clock.h"
#include "tamis/status.h"
#include "util/executor.h"
#include "util/memory/budget.h"
#include "util/task.h"

namespace tamis::internal {

// Writes are slowed above the first count of runs, and stop at the second.
inline constexpr size_t kSlowRuns = 28;
inline constexpr size_t kMostRuns = 36;

// Slows writers as flushes or compactions fall behind, and stops them only at the limit. It acts
// before a writer takes the commit lock, because the background work needs that lock too.
class Throttle {
 public:
  // `flush` and `compaction` are the tasks that a stopped writer waits for.
  Throttle(const Catalog& catalog, const MemoryBudget& budget, Executor& executor, Clock& clock,
           Task& flush, Task& compaction)
      : catalog_(catalog),
        budget_(budget),
        executor_(executor),
        clock_(clock),
        flush_(flush),
        compaction_(compaction) {}

  // Returns when a write to `family` may go ahead. An error is that of the work that it waited for.
  Status Admit(FamilyState& family) {
    // The loads are relaxed, because a late look only lets one more write through.
    const bool clear =
        family.unthrottled_bytes.load(std::memory_order_relaxed) == 0 &&
        family.pauses.load(std::memory_order_relaxed) == 0 &&
        budget_.used(MemoryUse::kMemstores) <= measured_memory_.load(std::memory_order_relaxed);
    return clear ? Status() : Assess(family);
  }

 private:
  // Each pressure is 0 if there is no backlog, and 1 or more if writes must stop.
  struct Pressure {
    double flush = 0;
    double compaction = 0;
  };

  Pressure Measure(const FamilyState& written) const;
  Status Assess(FamilyState& family);
  Status Hold(FamilyState& family, Pressure pressure, size_t bytes);

  const Catalog& catalog_;
  const MemoryBudget& budget_;
  Executor& executor_;
  Clock& clock_;
  Task& flush_;
  Task& compaction_;
  // What all memstores took when a writer was last admitted after a look. Once they take more, the
  // next writer of any family looks, so that one flush is usually all that it has to wait for.
  std::atomic<size_t> measured_memory_ = 0;
};

}  // namespace tamis::internal
