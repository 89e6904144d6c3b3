#include "util/per_thread.h"

#include <pthread.h>

#include <algorithm>

namespace tamis::internal {
namespace {

// Hands out the lowest free index. A pthread key gives it back, because a key's destructor runs
// after those of thread_local objects, which may still use a database.
class ThreadRegistry {
 public:
  static ThreadRegistry& Get() {
    const ForkDelay delay;  // A child would wait for ever for a static that was half made.
    // It is never destroyed, because threads may end after main() has.
    static ThreadRegistry& registry = *new ThreadRegistry;
    return registry;
  }

  uint32_t Claim() {
    if (has_key_) pthread_setspecific(key_, this);
    const MutexLock lock(mutex_);
    const auto index =
        static_cast<size_t>(std::find(taken_.begin(), taken_.end(), false) - taken_.begin());
    if (index == taken_.size()) taken_.push_back(true);
    taken_[index] = true;
    return static_cast<uint32_t>(index);
  }

 private:
  ThreadRegistry() : has_key_(pthread_key_create(&key_, [](void*) { Get().Release(); }) == 0) {}

  void Release() {
    const MutexLock lock(mutex_);
    taken_[this_thread_index] = false;
    this_thread_index = kNoThreadIndex;
  }

  pthread_key_t key_{};
  const bool has_key_;  // without a pthread key, indexes are merely never reused
  ForkSafeMutex mutex_;
  std::vector<bool> taken_ TAMIS_GUARDED_BY(mutex_);
};

}  // namespace

uint32_t ClaimThreadIndex() {
  this_thread_index = ThreadRegistry::Get().Claim();
  return this_thread_index;
}

}  // namespace tamis::internal
