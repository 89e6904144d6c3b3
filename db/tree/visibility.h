#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "table/range_deletes.h"
#include "table/row.h"

namespace tamis::internal {

// Decides which rows a flush or a compaction keeps: of a key's versions in one stripe, only the
// newest, and not that if a range delete of the stripe hides it.
class VersionFilter {
 public:
  // `snapshots` rise. With `bottom`, no older run has any of the keys.
  VersionFilter(std::span<const Sequence> snapshots, const RangeDeletes& range_deletes,
                uint64_t now, bool bottom)
      : snapshots_(snapshots), range_deletes_(range_deletes), now_(now), bottom_(bottom) {}

  // Takes every row in order, with `older` set. If it keeps one, it leaves it as it is to be
  // written. `may_lie_beneath(key)` says whether an older run may have the key.
  template <class MayLieBeneath>
  bool Keep(Row& row, MayLieBeneath may_lie_beneath) {
    const size_t stripe = StripeOf(row.sequence, snapshots_);
    if (row.older && stripe == last_stripe_) return false;
    last_stripe_ = stripe;
    row.older = key_kept_ = row.older && key_kept_;

    range_deleted_ = range_deletes_.NewestOver(row.key, kMaxSequence) > row.sequence;
    if (range_deleted_ && (stripe == snapshots_.size() ||
                           range_deletes_.NewestOver(row.key, snapshots_[stripe]) > row.sequence))
      return false;

    // A value expires for snapshots too, but must go on hiding the older ones.
    if (row.ExpiredAt(now_)) row = {row.key, {}, row.sequence, 0, RowKind::kDelete, row.older};
    if (stripe == 0) {
      // Every reader sees this row. With nothing beneath it, a put needs no sequence, and a delete
      // has nothing left to hide.
      if (bottom_) row.sequence = 0;
      if (row.kind == RowKind::kDelete && (bottom_ || !may_lie_beneath(row.key))) return false;
    }
    key_kept_ = true;
    return true;
  }

  // The row that was just kept stays only for a snapshot from before a range delete.
  bool range_deleted() const { return range_deleted_; }

 private:
  const std::span<const Sequence> snapshots_;
  const RangeDeletes& range_deletes_;
  const uint64_t now_;
  const bool bottom_;
  size_t last_stripe_ = 0;
  bool key_kept_ = false;
  bool range_deleted_ = false;
};

}  // namespace tamis::internal
