#pragma once

#include <list>

#include "util/mutex.h"

namespace tamis::internal {

// A mutex that its waiters get in the order of their coming. With the usual kind, a thread that has
// been woken must race for it again, and among hundreds some lose for seconds on end.
class TAMIS_CAPABILITY FairMutex {
 public:
  void Lock() TAMIS_ACQUIRE() {
    const MutexLock lock(mutex_);
    const auto own = line_.emplace(line_.end());
    while (own != line_.begin()) own->Wait(mutex_);
  }
  void Unlock() TAMIS_RELEASE() {
    const MutexLock lock(mutex_);
    line_.pop_front();
    if (!line_.empty()) line_.front().NotifyAll();
  }

 private:
  Mutex mutex_;
  std::list<CondVar> line_ TAMIS_GUARDED_BY(mutex_);  // The first is the holder's.
};

}  // namespace tamis::internal
