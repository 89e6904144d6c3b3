#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "db/memstore/mem_entry.h"

namespace tamis::internal {

// The latest rows of a memstore, in the order of their writing. They let a reader learn what has
// lately been written to a range, without walking that range. One thread adds, and any thread
// reads. Stores release and loads acquire, so a reader that sees a slot reused also sees the count
// that tells it so.
class RecentRows {
 public:
  // Every row after `start` will be added.
  explicit RecentRows(Sequence start) : start_(start) {}

  void Add(const MemEntry& row) {
    const uint64_t count = count_.load(std::memory_order_acquire);
    slots_[count % kSlots].store(&row, std::memory_order_release);
    count_.store(count + 1, std::memory_order_release);
  }

  // Returns true only if it is sure that no row after `since` is one that `matters`.
  template <class Matters>
  bool RulesOut(Sequence since, Matters matters) const {
    for (uint64_t index = count_.load(std::memory_order_acquire); index-- > 0;) {
      const MemEntry& row = *slots_[index % kSlots].load(std::memory_order_acquire);
      if (count_.load(std::memory_order_acquire) - index >= kSlots) return false;
      if (row.sequence() <= since) return true;
      if (matters(row)) return false;
    }
    return since >= start_;
  }

 private:
  static constexpr size_t kSlots = 256;

  const Sequence start_;
  std::atomic<uint64_t> count_ = 0;
  std::array<std::atomic<const MemEntry*>, kSlots> slots_{};
};

}  // namespace tamis::internal
