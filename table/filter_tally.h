#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "util/cpu.h"
#include "util/per_thread.h"

namespace tamis::internal {

// Counts how one table's filter has answered for keys that the table lacks. Any thread may call.
// Every access is relaxed, because a count guards no other memory.
class FilterTally {
 public:
  // Rejections are the hot path, so the first few threads each have a cache line of their own. The
  // other threads share the last one, since a line for each in every table would take too much
  // memory.
  void AddRejection() {
    if (const size_t thread = ThreadIndex(); thread + 1 < lines_.size()) {
      std::atomic<uint64_t>& count = lines_[thread].rejections;
      count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    } else {
      lines_.back().rejections.fetch_add(1, std::memory_order_relaxed);
    }
  }
  void AddFalsePositive() { false_positives_.fetch_add(1, std::memory_order_relaxed); }

  uint64_t rejections() const {
    uint64_t sum = 0;
    for (const Line& line : lines_) sum += line.rejections.load(std::memory_order_relaxed);
    return sum;
  }
  uint64_t false_positives() const { return false_positives_.load(std::memory_order_relaxed); }

 private:
  struct alignas(kCacheLineSize) Line {
    std::atomic<uint64_t> rejections = 0;
  };
  std::array<Line, 16> lines_;
  std::atomic<uint64_t> false_positives_ = 0;
};

}  // namespace tamis::internal
