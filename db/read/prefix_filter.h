#pragma once

#include <span>

#include "db/tree/view.h"
#include "tamis/key_range.h"
#include "tamis/status.h"
#include "util/counters.h"

namespace tamis::internal {

// Returns the files of `run` that may have keys in `range`. A file is left out by its key range,
// or, if the range lies inside one prefix of the length that the file was written with, by its
// filter.
Result<std::span<const FileRef>> FilesToScan(const Run& run, const KeyRange& range,
                                             Counters& counters);

}  // namespace tamis::internal
