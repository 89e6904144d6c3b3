#pragma once

#include <atomic>
#include <cstddef>

#include "db/context.h"
#include "db/version/catalog.h"
#include "db/version/family_state.h"
#include "tamis/status.h"

namespace tamis::internal {

// Slows writers as flushes or compactions fall behind, and stops them only at the limit. It acts
// before a writer takes the commit lock, because the background work needs that lock too.
class Throttle {
 public:
  Throttle(Context& context, const Catalog& catalog) : context_(context), catalog_(catalog) {}

  // Says that the memstores have grown by about `bytes`.
  void NoteGrowth(size_t bytes) { unpaid_bytes_ += bytes; }

  // The time goes to `family`'s account. An error is that of the work which the writer waited for.
  Status Admit(FamilyState& family) {
    // Relaxed: a late look only lets one more write through.
    return unpaid_bytes_.load(std::memory_order_relaxed) == 0 ? Status() : Assess(family);
  }

 private:
  // From 0, no pressure, to 1 or more, at which writes stop.
  struct Pressure {
    double flush = 0;
    double compaction = 0;
  };

  Pressure Measure() const;
  Status Assess(FamilyState& family);
  Status Hold(Pressure pressure);

  Context& context_;
  const Catalog& catalog_;
  std::atomic<size_t> unpaid_bytes_ = 0;
};

}  // namespace tamis::internal
