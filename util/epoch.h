// Frees shared objects that readers reach without a lock or a reference count.
//
// A reference count would make every reader write to one cache line. Instead a reader announces, in
// a word of its own, the epoch in which its call began. A writer first unlinks an object and then
// retires it, which ends the epoch. The object is freed once no call from that epoch or an earlier
// one is still running. An idle thread announces nothing and so pins nothing.
//
// The announcement, the loads of shared pointers under it, and the unlinking must all be
// sequentially consistent: then either the writer sees the reader, or the reader sees the
// unlinking.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>

#include "util/fork.h"
#include "util/per_thread.h"

namespace tamis::internal {

class Epochs {
 public:
  // What is reachable during a guard's life stays valid until its end. Guards nest.
  class Guard {
   public:
    explicit Guard(Epochs& epochs)
        // The load is relaxed, because no other thread writes this word.
        : word_(epochs.readers_.Local()),
          outermost_(word_.load(std::memory_order_relaxed) == kIdle) {
      if (outermost_) word_.store(epochs.current_.load());
    }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() {
      // The release ensures that the guarded reads are over before a reclaimer can see this store.
      if (outermost_) word_.store(kIdle, std::memory_order_release);
    }

   private:
    std::atomic<uint64_t>& word_;
    const bool outermost_;
  };

  // Keeps `object`, which no new reader can reach, alive for those that may hold it.
  void Retire(std::shared_ptr<const void> object) TAMIS_EXCLUDES(mutex_);

  // Drops what no reader can hold, and says whether that was everything. Destructors run here, so
  // the caller holds no lock that they take.
  bool Reclaim() TAMIS_EXCLUDES(mutex_);

  // Waits for the guards that exist now, then reclaims. The caller must hold no guard.
  void Drain() TAMIS_EXCLUDES(mutex_);

  // Clears the guards of all other threads. A child of fork() needs this, as they never end there.
  void ForgetOtherThreads();

 private:
  static constexpr uint64_t kIdle = 0;

  struct Retired {
    uint64_t epoch;
    std::shared_ptr<const void> object;
  };

  uint64_t OldestInUse() const;

  alignas(kCacheLineSize) std::atomic<uint64_t> current_ = 1;
  PerThread<std::atomic<uint64_t>> readers_;
  ForkSafeMutex mutex_;
  std::deque<Retired> retired_ TAMIS_GUARDED_BY(mutex_);
};

}  // namespace tamis::internal
