#include "util/epoch.h"

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

namespace tamis::internal {

void Epochs::Retire(std::shared_ptr<const void> object) {
  const MutexLock lock(mutex_);
  retired_.push_back({current_.fetch_add(1), std::move(object)});
}

uint64_t Epochs::OldestInUse() const {
  // The current epoch is read first, because an object that is retired during the scan may be held
  // by a reader that the scan has already passed.
  uint64_t oldest = current_.load();
  readers_.ForEach([&](const std::atomic<uint64_t>& word) {
    const uint64_t epoch = word.load();
    if (epoch != kIdle) oldest = std::min(oldest, epoch);
  });
  return oldest;
}

bool Epochs::Reclaim() {
  std::vector<std::shared_ptr<const void>> dropped;  // destroyed after the lock is released
  const MutexLock lock(mutex_);
  if (retired_.empty()) return true;
  const uint64_t oldest = OldestInUse();
  for (; !retired_.empty() && retired_.front().epoch < oldest; retired_.pop_front()) {
    dropped.push_back(std::move(retired_.front().object));
  }
  return retired_.empty();
}

void Epochs::Drain() {
  const uint64_t ended = current_.fetch_add(1);
  while (OldestInUse() <= ended) std::this_thread::sleep_for(std::chrono::microseconds(50));
  Reclaim();
}

void Epochs::ForgetOtherThreads() {
  const std::atomic<uint64_t>& own = readers_.Local();
  readers_.ForEach([&own](std::atomic<uint64_t>& word) {
    if (&word != &own) word = kIdle;
  });
}

}  // namespace tamis::internal
