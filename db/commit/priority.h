// Gets a transaction through that keeps losing to other writers.
//
// The transaction takes a *turn*, with a *claim* on the keys that it read the last time. While the
// claim stands, other threads' writes to those keys are held back. Turns are given one at a time,
// in the order of asking.
//
// The transaction runs the program's code, which may wait for one of the very writers that it holds
// back. So a claim lapses after a set time, and every wait here is bounded. That time is the steady
// clock's, since a Clock that a program supplies may stand still.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <thread>

#include "db/commit/read_set.h"
#include "db/tree/commit_lock.h"
#include "util/fork.h"
#include "util/mutex.h"

namespace tamis::internal {

// Any thread may call.
class Priority {
 public:
  using Time = std::chrono::steady_clock::time_point;

  explicit Priority(CommitLock& commit_lock) : commit_lock_(commit_lock) {}

  // Waits for the turn. Once it is made, no write that it would hold back is under way. If its
  // thread has the turn already, it does nothing.
  class Turn {
   public:
    // `claim` must be tidy, and must not change while this lives.
    Turn(Priority& priority, const ReadSet& claim, std::chrono::steady_clock::duration longest);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    friend class Priority;
    Priority& priority_;
    const ReadSet& claim_;
    const std::thread::id thread_ = std::this_thread::get_id();
    const uint32_t forks_ = ForkCount();
    Time lapses_;
  };

  // Waits until the present claim has ended, or not at all if that leaves `family` alone. Its owner
  // may then write whatever is claimed, so a writer is held back only once. The next turn waits a
  // while for it to finish.
  class Pass {
   public:
    explicit Pass(Priority& priority, std::optional<uint32_t> family = std::nullopt);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass();

   private:
    Priority& priority_;
    const uint32_t forks_ = ForkCount();
  };

  // The load is relaxed, because a new Turn passes through the commit lock.
  bool claimed() const TAMIS_REQUIRES(kCommitter) {
    return claimed_.load(std::memory_order_relaxed);
  }
  // Says whether `writer` needs a Pass for the encoded `operations`.
  bool HoldsBack(std::string_view operations, std::thread::id writer) TAMIS_EXCLUDES(mutex_);
  // Ends every wait, now and from now on.
  void Stop() TAMIS_EXCLUDES(mutex_);

 private:
  const Turn* Standing() TAMIS_REQUIRES(mutex_);
  void SetTurn(const Turn* turn) TAMIS_REQUIRES(mutex_);

  CommitLock& commit_lock_;
  std::atomic<bool> claimed_ = false;
  Mutex mutex_;
  CondVar changed_;
  const Turn* turn_ TAMIS_GUARDED_BY(mutex_) = nullptr;
  uint64_t turns_asked_ TAMIS_GUARDED_BY(mutex_) = 0;
  uint64_t turns_given_ TAMIS_GUARDED_BY(mutex_) = 0;
  size_t passes_ TAMIS_GUARDED_BY(mutex_) = 0;
  bool stopped_ TAMIS_GUARDED_BY(mutex_) = false;
};

}  // namespace tamis::internal
