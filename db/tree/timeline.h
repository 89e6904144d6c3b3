#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "db/store/expiry_clock.h"
#include "db/tree/visibility.h"
#include "table/row.h"
#include "tamis/clock.h"
#include "util/cpu.h"
#include "util/fork.h"

namespace tamis::internal {

// How far a database's history has come, and the earlier points in it at which readers stand. It
// has the last visible sequence, the snapshots, and the time by which values expire. Any thread may
// read it.
class Timeline {
 public:
  explicit Timeline(Clock& clock) : time_(clock) {}

  // Writes up to this one are visible. It moves only between batches.
  Sequence last_sequence() const { return last_sequence_.load(); }
  // Returns the sequence that a read keeps to. The read must have taken its view first. The other
  // way round, a merge in between could drop a version that the sequence sees, since no snapshot
  // protects it.
  Sequence ReadSequence(std::optional<Sequence> snapshot) const {
    return snapshot ? *snapshot : last_sequence();
  }

  // The holder of the commit lock calls BeginBatch, adds the batch to the memstores, and publishes
  // its last sequence. An open only publishes.
  void BeginBatch() {
    // The store is relaxed, because only a child of fork() reads it. The memstores' own stores
    // release, so it goes before them.
    in_batch_.store(true, std::memory_order_relaxed);
  }
  void Publish(Sequence last) {
    // With release, a reader that sees the sequence sees the rows. Nothing here waits for a reader.
    last_sequence_.store(last, std::memory_order_release);
    in_batch_.store(false, std::memory_order_release);
  }
  // A child of fork() cannot read the memstores if the fork came in the middle of a batch.
  bool in_batch() const { return in_batch_; }

  ExpiryClock& time() { return time_; }
  const ExpiryClock& time() const { return time_; }

  // Returns the sequences of the snapshots, in rising order. A snapshot that is taken later sees
  // every write that has been made so far.
  std::vector<Sequence> Snapshots() const {
    const MutexLock lock(mutex_);
    return {snapshots_.begin(), snapshots_.end()};
  }
  // Returns kMaxSequence if there is none.
  Sequence OldestSnapshot() const {
    const MutexLock lock(mutex_);
    return snapshots_.empty() ? kMaxSequence : *snapshots_.begin();
  }
  // Says whether a snapshot has a sequence in [first, end).
  bool HasSnapshotIn(Sequence first, Sequence end) const {
    const MutexLock lock(mutex_);
    const auto snapshot = snapshots_.lower_bound(first);
    return snapshot != snapshots_.end() && *snapshot < end;
  }
  // Returns the times by which a flush or a merge may drop expired values. A transaction that
  // begins later stands at a time that is no earlier.
  ExpiryHorizon Horizon();

  // A write that depends on a value being live takes its place in history before that value's
  // `expiry`, yet may become visible only after it. A transaction that begins in between does not
  // see the write, and so must not see the value expired. HoldTimeBefore sees to that, until the
  // next Publish or ReleaseTime. It returns false if the time has come already. The holder of the
  // commit lock makes both calls.
  bool HoldTimeBefore(uint64_t expiry);
  void ReleaseTime() {
    if (hold_) [[unlikely]] {
      const MutexLock lock(mutex_);
      hold_.reset();
    }
  }

  // This is set before use. It is called when the oldest snapshot goes, since the versions that it
  // kept may now be garbage.
  std::function<void()> on_oldest_snapshot_released;

 private:
  friend class SnapshotPin;

  struct Point {
    Sequence sequence;
    uint64_t time;
  };

  uint64_t TransactionTime(Sequence sequence) const TAMIS_REQUIRES(mutex_);

  ExpiryClock time_;
  mutable ForkSafeMutex mutex_;
  std::multiset<Sequence> snapshots_ TAMIS_GUARDED_BY(mutex_);
  // Each of these is among the snapshots too. They rise in both sequence and time.
  std::list<Point> transactions_ TAMIS_GUARDED_BY(mutex_);
  // A transaction at this sequence stands at this time at the latest. It changes under both the
  // commit lock and the mutex, so either will do for reading it.
  std::optional<Point> hold_;
  // These change with every write, so they have a cache line to themselves.
  alignas(kCacheLineSize) std::atomic<Sequence> last_sequence_ = 0;
  std::atomic<bool> in_batch_ = false;
};

// The inside of a Snapshot, or the moment that a transaction reads. While it lives, flushes and
// merges keep every version that it sees.
class SnapshotPin {
 public:
  // Values go on expiring for a snapshot, but for a transaction time stands still.
  enum class Time : bool { kPasses, kStandsStill };

  explicit SnapshotPin(std::shared_ptr<Timeline> timeline, Time time = Time::kPasses);
  SnapshotPin(const SnapshotPin&) = delete;
  SnapshotPin& operator=(const SnapshotPin&) = delete;
  ~SnapshotPin();

  bool IsOn(const Timeline& timeline) const { return timeline_.get() == &timeline; }
  Sequence sequence() const { return *snapshot_; }
  // Returns the time at which it stands. It must have been made with kStandsStill.
  uint64_t time() const { return (*transaction_)->time; }

 private:
  const std::shared_ptr<Timeline> timeline_;
  // Others change the links of these elements under the Timeline's mutex, but never their values.
  std::multiset<Sequence>::const_iterator snapshot_;
  std::optional<std::list<Timeline::Point>::const_iterator> transaction_;
};

}  // namespace tamis::internal
