// Shares a family's bits_per_key among its runs, as pure functions.
//
// On average, a lookup of an absent key wastes as many reads as the sum of the runs' false-positive
// rates. For given memory that sum is least when each rate is proportional to its run's size
// (Dayan, Athanassoulis and Idreos, "Monkey", SIGMOD 2017). So with Ribbon filters, a run of half
// the size gets one more bit per key.
#pragma once

#include <cstdint>
#include <span>

#include "table/filter_chunk.h"
#include "tamis/options.h"

namespace tamis::internal {

struct RunFilter {
  uint64_t keys = 0;
  uint64_t entries = 0;  // keys and prefixes in its filters
  uint64_t filter_bytes = 0;
};

// Plans the filter of a new run of `keys` keys. `others` are the runs that a lookup of those keys
// also consults.
FilterPlan PlanFilter(const FamilyOptions& options, uint64_t keys,
                      std::span<const RunFilter> others, bool from_flush);

}  // namespace tamis::internal
