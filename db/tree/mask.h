// Range deletes, as a scan meets them. The *sources* of a view are its memstores and then its
// runs, counted from zero.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "db/tree/view.h"
#include "db/tree/visibility.h"
#include "table/cursor.h"
#include "table/range_deletes.h"

namespace tamis::internal {

// What the range deletes of one source and the newer ones do to a stretch of that source.
struct Mask : Coverage {
  static Mask Around(std::string_view key, const View& view, size_t source, Sequence visible);

  bool Hides(const Row& row) const {
    return hides_all || FateOf(row, sequence, /*now=*/0) == Fate::kRangeDeleted;
  }

  bool hides_all = false;  // The source has no newer row there, so a scan can seek past it.
};

// Gives the mask of the stretch around a key.
using MaskOfKey = std::function<Mask(std::string_view)>;

// Wraps a cursor, so that it leaves out the rows that the masks hide, or gives them as deletes. It
// counts in `skips`, which must outlive the result, the stretches that it seeks past.
std::unique_ptr<Cursor> ApplyMasks(std::unique_ptr<Cursor> cursor, MaskOfKey masks,
                                   uint64_t& skips);
// Does the same with the range deletes over `source`. The view must outlive the result.
std::unique_ptr<Cursor> ApplyMasks(std::unique_ptr<Cursor> cursor, const View& view, size_t source,
                                   Sequence visible, uint64_t& skips);

}  // namespace tamis::internal
