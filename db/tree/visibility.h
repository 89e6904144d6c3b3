// Which version of a key wins, for gets, scans and merges alike.
//
// A reader stands at a sequence, and sees only the writes up to it. Of those, the newest version of
// the key wins. Memstores and runs are searched from the newest, and each gives its versions from
// the newest, so the winner is the first that the reader meets. FateOf then says what it means.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "table/range_deletes.h"
#include "table/row.h"

namespace tamis::internal {

// What a reader makes of the version that it sees. Every fate but the first means "absent".
enum class Fate : uint8_t { kLive, kDeleted, kExpired, kRangeDeleted };

// `row` is the newest version that the reader sees. `range_delete` is the sequence of the newest
// range delete over the key that the reader sees, or 0. `now` is the time of the ExpiryClock.
inline Fate FateOf(const Row& row, Sequence range_delete, uint64_t now) {
  if (row.sequence < range_delete) return Fate::kRangeDeleted;
  if (row.kind == RowKind::kDelete) return Fate::kDeleted;
  return row.ExpiredAt(now) ? Fate::kExpired : Fate::kLive;
}

// The times by which a flush or a merge judges expiry. A transaction reads at the time of its
// start, so the rows that an open one can see must be judged by that time and not by the present.
struct ExpiryHorizon {
  ExpiryHorizon(uint64_t present = 0) : now(present), held(present) {}

  uint64_t TimeFor(Sequence sequence) const { return sequence <= held_through ? held : now; }

  uint64_t now;
  uint64_t held;              // the time of the oldest open transaction
  Sequence held_through = 0;  // the sequence of the newest one
};

// Decides which rows a flush or a merge keeps. It asks FateOf on behalf of every reader that can
// still exist, which means each snapshot and the present, and keeps what any of them needs.
class VersionFilter {
 public:
  // `snapshots` are in rising order. With `bottom`, no older run has any of the keys.
  VersionFilter(std::span<const Sequence> snapshots, const RangeDeletes& range_deletes,
                ExpiryHorizon horizon, bool bottom)
      : snapshots_(snapshots), range_deletes_(range_deletes), horizon_(horizon), bottom_(bottom) {}

  // Takes every row in order, with `older` set. If it keeps one, it leaves it as it is to be
  // written. `may_lie_beneath(key)` says whether an older run may have the key.
  template <class MayLieBeneath>
  bool Keep(Row& row, MayLieBeneath may_lie_beneath) {
    // If even the oldest reader of this row sees a newer version, then all its readers do.
    const size_t reader = FirstSnapshotToSee(row.sequence, snapshots_);
    if (row.older && reader == last_reader_) return false;
    last_reader_ = reader;
    row.older = key_kept_ = row.older && key_kept_;

    Fate fate = FateAt(row, kMaxSequence);
    range_deleted_ = fate == Fate::kRangeDeleted;
    if (range_deleted_ && reader < snapshots_.size()) fate = FateAt(row, snapshots_[reader]);
    if (fate == Fate::kRangeDeleted) return false;
    // A value expires for snapshots too, but must go on hiding the older versions.
    if (fate == Fate::kExpired) row = {row.key, {}, row.sequence, 0, RowKind::kDelete, row.older};
    if (reader == 0) {
      // Every reader sees this row. With nothing beneath it, a put needs no sequence, and a delete
      // has nothing left to hide.
      if (bottom_) row.sequence = 0;
      if (fate != Fate::kLive && (bottom_ || !may_lie_beneath(row.key))) return false;
    }
    key_kept_ = true;
    return true;
  }
  // Says whether the row that was just kept stays only for a snapshot from before a range delete.
  bool range_deleted() const { return range_deleted_; }

 private:
  Fate FateAt(const Row& row, Sequence reader) const {
    return FateOf(row, range_deletes_.NewestOver(row.key, reader), horizon_.TimeFor(row.sequence));
  }

  const std::span<const Sequence> snapshots_;
  const RangeDeletes& range_deletes_;
  const ExpiryHorizon horizon_;
  const bool bottom_;
  size_t last_reader_ = 0;
  bool key_kept_ = false;
  bool range_deleted_ = false;
};

}  // namespace tamis::internal
