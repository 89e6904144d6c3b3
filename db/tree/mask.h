// Range deletes, as a scan meets them. The *sources* of a view are its memstores and then its
// runs, counted from zero.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "db/tree/view.h"
#include "table/cursor.h"
#include "table/range_deletes.h"

namespace tamis::internal {

// What the range deletes of one source and the newer ones do to a stretch of that source.
struct Mask : Coverage {
  static Mask Around(std::string_view key, const View& view, size_t source, Sequence visible);

  bool Hides(const Row& row) const { return hides_all || row.sequence < sequence; }

  bool hides_all = false;  // the source has no newer row there, so the stretch can be leapt
};

// The cursor of `source`, without the rows that range deletes hide, or with them as deletes. The
// view must outlive it, and so must `leaps`, where it counts the stretches that it has leapt.
std::unique_ptr<Cursor> ApplyMasks(std::unique_ptr<Cursor> cursor, const View& view, size_t source,
                                   Sequence visible, uint64_t& leaps);

}  // namespace tamis::internal
