#pragma once

#include <atomic>
#include <cstddef>

#include "db/engine/context.h"
#include "db/tree/catalog.h"
#include "db/tree/family_state.h"
#include "tamis/status.h"

namespace tamis::internal {

// Slows writers as flushes or compactions fall behind, and stops them only at the limit. It acts
// before a writer takes the commit lock, because the background work needs that lock too.
class Throttle {
 public:
  Throttle(Context& context, const Catalog& catalog) : context_(context), catalog_(catalog) {}

  // Before a write to `family`. An error is that of the work which the writer waited for.
  Status Admit(FamilyState& family) {
    // Relaxed: a late look only lets one more write through.
    const bool clear = family.unpaid_bytes.load(std::memory_order_relaxed) == 0 &&
                       family.pauses.load(std::memory_order_relaxed) == 0;
    return clear ? Status() : Assess(family);
  }

 private:
  // From 0, no pressure, to 1 or more, at which writes stop.
  struct Pressure {
    double flush = 0;
    double compaction = 0;
  };

  Pressure Measure(const FamilyState& written) const;
  Status Assess(FamilyState& family);
  Status Hold(FamilyState& family, Pressure pressure, size_t bytes);

  Context& context_;
  const Catalog& catalog_;
};

}  // namespace tamis::internal
