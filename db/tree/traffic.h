#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "tamis/key_range.h"
#include "util/fork.h"

namespace tamis::internal {

// Adds up the deleted rows that a family's iterators step over in long stretches. Clearing them
// away is worth it once the stepping has cost as much as that would. Any thread may call.
class CrawlMeter {
 public:
  static constexpr uint64_t kLongStretch = 32;
  // Even the smallest flush or merge costs about as much as stepping over this many rows.
  static constexpr uint64_t kLeastCost = 100'000;

  struct Reading {
    uint64_t since_flush = 0;
    uint64_t since_merge = 0;
    KeyRange latest;  // the last stretch
  };

  // Says whether it is time for the compactor to look.
  bool Add(uint64_t rows, KeyRange stretch) {
    const MutexLock lock(mutex_);
    reading_.since_flush += rows;
    reading_.since_merge += rows;
    reading_.latest = std::move(stretch);
    unannounced_ += rows;
    if (unannounced_ < kLeastCost) return false;
    unannounced_ = 0;
    return true;
  }

  Reading Read() const {
    const MutexLock lock(mutex_);
    return reading_;
  }
  void Reset(uint64_t Reading::* count) {
    const MutexLock lock(mutex_);
    reading_.*count = 0;
  }

 private:
  mutable ForkSafeMutex mutex_;
  Reading reading_ TAMIS_GUARDED_BY(mutex_);
  uint64_t unannounced_ TAMIS_GUARDED_BY(mutex_) = 0;
};

}  // namespace tamis::internal
