#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "db/memstore/mem_entry.h"

namespace tamis::internal {

// The latest puts of a memstore, in the order of their writing. They let a reader see that a range
// has had no put for a while, without walking that range. One thread adds, and any thread reads.
// Stores release and loads acquire, so a reader that sees a slot reused also sees the count that
// tells it so.
class RecentPuts {
 public:
  // Every put after `start` will be added.
  explicit RecentPuts(Sequence start) : start_(start) {}

  void Add(const MemEntry& put) {
    const uint64_t count = count_.load(std::memory_order_acquire);
    slots_[count % kSlots].store(&put, std::memory_order_release);
    count_.store(count + 1, std::memory_order_release);
  }

  // Returns false only if no put after `since` has its key in [begin, end).
  bool MayHavePutIn(std::string_view begin, std::string_view end, Sequence since) const {
    for (uint64_t index = count_.load(std::memory_order_acquire); index-- > 0;) {
      const MemEntry& put = *slots_[index % kSlots].load(std::memory_order_acquire);
      if (count_.load(std::memory_order_acquire) - index >= kSlots) return true;
      if (put.sequence() <= since) return false;
      if (put.key() >= begin && put.key() < end) return true;
    }
    return since < start_;
  }

 private:
  static constexpr size_t kSlots = 128;

  const Sequence start_;
  std::atomic<uint64_t> count_ = 0;
  std::array<std::atomic<const MemEntry*>, kSlots> slots_{};
};

}  // namespace tamis::internal
