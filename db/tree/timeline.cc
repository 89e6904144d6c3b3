#include "db/tree/timeline.h"

#include <utility>

namespace tamis::internal {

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
  point.front() = {*snapshot_, line.time_.latest()};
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
