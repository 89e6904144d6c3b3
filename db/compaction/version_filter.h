#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "table/row.h"

namespace tamis::internal {

// Decides which rows a flush or a compaction keeps. The snapshots cut history into stripes, and of
// a key's versions in one stripe no reader can see any but the newest.
class VersionFilter {
 public:
  // `snapshots` rise. With `bottom`, no older run has any of the keys.
  VersionFilter(std::vector<Sequence> snapshots, bool bottom)
      : snapshots_(std::move(snapshots)), bottom_(bottom) {}

  // Takes every row in order, with `older` set. If it keeps one, it leaves it as it is to be
  // written. `may_lie_beneath(key)` says whether an older run may have the key.
  template <class MayLieBeneath>
  bool Keep(Row& row, MayLieBeneath may_lie_beneath) {
    const auto stripe = static_cast<size_t>(std::ranges::lower_bound(snapshots_, row.sequence) -
                                            snapshots_.begin());
    if (row.older && stripe == last_stripe_) return false;
    last_stripe_ = stripe;
    if (stripe > 0) return true;
    // Every reader sees this row. With nothing beneath it, a put needs no sequence, and a delete
    // has nothing left to hide.
    if (bottom_) row.sequence = 0;
    return row.kind != RowKind::kDelete || (!bottom_ && may_lie_beneath(row.key));
  }

 private:
  const std::vector<Sequence> snapshots_;
  const bool bottom_;
  size_t last_stripe_ = 0;
};

}  // namespace tamis::internal
