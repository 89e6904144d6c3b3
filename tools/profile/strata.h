// Strata are stretches of keys, small enough that the first rows of each are like the rest of it.
#pragma once

#include <vector>

#include "tamis/family.h"

namespace tamis::tools {

// What is read of one stratum, as a rule. Its bytes are those of keys and values.
inline constexpr RangeSize kSampleSize = {.bytes = 256 << 10, .keys = 1000};

struct Stratum {
  KeyRange range;
  RangeSize size;
};

// Cuts `range`, whose size is `whole`, into at most 512 strata, in key order.
std::vector<Stratum> Stratify(const Family& family, const KeyRange& range, const RangeSize& whole);

}  // namespace tamis::tools
