#pragma once

#include <mutex>

#include "util/fair_mutex.h"
#include "util/mutex.h"

namespace tamis::internal {

// The holder of a database's commit lock has this role.
inline constexpr Role kCommitter;

// The lock under which the database's history grows. Its holder may append to the log, add to the
// memstores, seal them, and publish a new last sequence.
//
// A mutex lets the thread that has just released it take it again before a sleeper wakes. That is
// good for short holds, but a loop of synced writes would keep everyone else out for ever. So a
// waiter holds a turnstile, and a thread that means to hold the lock for long passes through it.
// Waiters get the turnstile in order, so none starves however many there are.
class CommitLock {
 public:
  enum class Hold : bool { kShort, kLong };

  class TAMIS_SCOPED_CAPABILITY Guard {
   public:
    explicit Guard(CommitLock& lock, Hold hold = Hold::kShort) TAMIS_ACQUIRE(kCommitter)
        : held_(lock.mutex_, std::defer_lock) {
      if (hold == Hold::kShort && held_.try_lock()) return;
      const MutexLock turn(lock.turnstile_);
      held_.lock();
    }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() TAMIS_RELEASE() {}  // NOLINT(modernize-use-equals-default): it carries the annotation

   private:
    std::unique_lock<std::mutex> held_;
  };

 private:
  FairMutex turnstile_;
  std::mutex mutex_;
};

}  // namespace tamis::internal
