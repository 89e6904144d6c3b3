#include "db/tree/timeline.h"

#include <algorithm>
#include <utility>

namespace tamis::internal {

uint64_t Timeline::TransactionTime(Sequence sequence) const {
  const uint64_t now = time_.latest();
  return hold_ && hold_->sequence == sequence ? std::min(now, hold_->time) : now;
}

ExpiryHorizon Timeline::Horizon() {
  time_.Now();
  const MutexLock lock(mutex_);
  ExpiryHorizon horizon(TransactionTime(last_sequence()));
  if (transactions_.empty()) return horizon;
  horizon.held = std::min(horizon.now, transactions_.front().time);
  horizon.held_through = transactions_.back().sequence;
  return horizon;
}

bool Timeline::HoldTimeBefore(uint64_t expiry) {
  const MutexLock lock(mutex_);
  if (time_.latest() >= expiry) return false;
  hold_ = {last_sequence(), std::min(expiry - 1, hold_ ? hold_->time : expiry)};
  return true;
}

SnapshotPin::SnapshotPin(std::shared_ptr<Timeline> timeline, Time time)
    : timeline_(std::move(timeline)) {
  Timeline& line = *timeline_;
  // The Clock is the program's own code, so it is asked outside the lock.
  if (time == Time::kStandsStill) line.time_.Now();
  std::list<Timeline::Point> point(time == Time::kStandsStill ? 1 : 0);

  // The sequence and the time are read under the lock, or a merge could miss a snapshot that is
  // older than its input, or than its horizon.
  const MutexLock lock(line.mutex_);
  snapshot_ = line.snapshots_.insert(line.snapshots_.end(), line.last_sequence());
  if (point.empty()) return;
  point.front() = {*snapshot_, line.TransactionTime(*snapshot_)};
  transaction_ = point.begin();
  line.transactions_.splice(line.transactions_.end(), point);
}

SnapshotPin::~SnapshotPin() {
  Timeline& line = *timeline_;
  const MutexLock lock(line.mutex_);
  if (*snapshot_ == *line.snapshots_.begin() && line.on_oldest_snapshot_released)
    line.on_oldest_snapshot_released();
  line.snapshots_.erase(snapshot_);
  if (transaction_) line.transactions_.erase(*transaction_);
}

}  // namespace tamis::internal
