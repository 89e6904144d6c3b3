#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "table/row.h"
#include "util/fork.h"

namespace tamis::internal {

class SnapshotList {
 public:
  // In rising order. A snapshot that is taken later sees every write that has been made so far.
  std::vector<Sequence> Sequences() const {
    const MutexLock lock(mutex_);
    return {sequences_.begin(), sequences_.end()};
  }

  // Set before use. What that snapshot kept alive may now be garbage.
  std::function<void()> on_oldest_released;

 private:
  friend class SnapshotPin;

  // The sequence is read under the lock, or a compaction could miss a snapshot older than its
  // input.
  Sequence Add(const std::atomic<Sequence>& last_sequence) {
    const MutexLock lock(mutex_);
    return *sequences_.insert(last_sequence.load());
  }
  void Remove(Sequence sequence) {
    const MutexLock lock(mutex_);
    if (sequence == *sequences_.begin() && on_oldest_released) on_oldest_released();
    sequences_.erase(sequences_.find(sequence));
  }

  mutable ForkSafeMutex mutex_;
  std::multiset<Sequence> sequences_ TAMIS_GUARDED_BY(mutex_);
};

// An entry of the list, for as long as it lives.
class SnapshotPin {
 public:
  SnapshotPin(std::shared_ptr<SnapshotList> list, const std::atomic<Sequence>& last_sequence)
      : list_(std::move(list)), sequence_(list_->Add(last_sequence)) {}
  SnapshotPin(const SnapshotPin&) = delete;
  SnapshotPin& operator=(const SnapshotPin&) = delete;
  ~SnapshotPin() { list_->Remove(sequence_); }

  bool IsIn(const SnapshotList& list) const { return list_.get() == &list; }
  Sequence sequence() const { return sequence_; }

 private:
  const std::shared_ptr<SnapshotList> list_;
  const Sequence sequence_;
};

}  // namespace tamis::internal
