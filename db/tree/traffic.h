// What the compactor needs to know of how a family is used. Statistics only report, so these
// measurements are kept apart from them.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <utility>

#include "tamis/key_range.h"
#include "util/fork.h"
#include "util/per_thread.h"

namespace tamis::internal {

// After a write, the compactor samples the traffic this often until the writes pause.
inline constexpr std::chrono::seconds kTrafficPeriod{1};

// Counts the keys that are written to a family and the reads of it. All its atomics are relaxed,
// since a count orders nothing. Each has one writer, so none needs an atomic addition.
class TrafficMeter {
 public:
  struct Counts {
    uint64_t writes = 0;
    uint64_t reads = 0;
  };

  // Only the holder of the commit lock counts writes. Any thread may make the other calls.
  void AddWrites(uint64_t count) { Add(writes_, count); }
  void AddReads(uint64_t count) { Add(reads_.Local(), count); }
  Counts Read() const {
    Counts counts{writes_.load(std::memory_order_relaxed)};
    reads_.ForEach([&](const auto& own) { counts.reads += own.load(std::memory_order_relaxed); });
    return counts;
  }

 private:
  static void Add(std::atomic<uint64_t>& sum, uint64_t count) {
    sum.store(sum.load(std::memory_order_relaxed) + count, std::memory_order_relaxed);
  }

  PerThread<std::atomic<uint64_t>> reads_;
  alignas(kCacheLineSize) std::atomic<uint64_t> writes_ = 0;
};

// Adds up the deleted rows that a family's iterators step over in long stretches. Clearing them
// away is worth it once the stepping has cost as much as that would. Any thread may call.
class SlowScanMeter {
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
