// The memory of the cache of data pages.
//
// Pages are laid end to end in a queue of blocks, and the oldest block is evicted whole. A page is
// known by its position, a byte count that only grows, which the page's entry in its page index
// holds. A position is good for as long as its block is in the queue. So there is no hash table, no
// lock, no allocation and no pointer back to the index, and eviction never visits a page. A page
// that is used as it nears the old end is copied to the new one, which keeps the hot pages in.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "util/coding.h"
#include "util/cpu.h"
#include "util/memory/budget.h"
#include "util/mutex.h"

namespace tamis::internal {

// The holder of the mutex of the Cache, which owns the ring, has this role.
inline constexpr Role kCacheHolder;

// Find, IsAging and TryAllocate need an epoch guard (util/epoch.h), and the memory that they return
// stays valid as long as the guard lives.
class PageRing {
 public:
  static constexpr uint64_t kNowhere = 0;
  // A search first reads the start of a page, where the key heads and row offsets are (see
  // table/page.h), so Find prefetches this many bytes.
  static constexpr size_t kSearchedBytes = 3 * kCacheLineSize;

  struct Space {
    char* data = nullptr;  // null if there was no room
    uint64_t position = kNowhere;
  };

  explicit PageRing(MemoryBudget& budget);

  // Returns the page at `position`, or an empty view if it has been evicted.
  std::string_view Find(uint64_t position) const {
    const char* start = Address(position);
    if (start == nullptr) return {};
    internal::Prefetch(start, kSearchedBytes);
    return {start + kHeaderSize, Load<uint32_t>(start)};
  }
  void Prefetch(uint64_t position, size_t size) const {
    if (const char* start = Address(position)) internal::Prefetch(start, size);
  }

  // Returns whether the next block will replace an old one. The load is relaxed, as this is a hint.
  bool full() const { return full_.load(std::memory_order_relaxed); }
  // Returns whether the page is near eviction, so that a reader should copy it to the new end.
  bool IsAging(uint64_t position) const {
    // The load is relaxed, because the answer is only a hint.
    return position >> shift_ < aging_before_.load(std::memory_order_relaxed);
  }

  size_t largest_page() const { return budget_.block_size() / 2 + 64; }
  // Reserves room in the newest block. The caller fills it before publishing its position.
  Space TryAllocate(size_t size);

  bool HasRoom(size_t size) const { return Fits(next_.load(), size); }
  // Adds a block at the new end. `free_blocks` is how many more would fit without an eviction.
  const Block& AddBlock(size_t free_blocks) TAMIS_REQUIRES(kCacheHolder);
  // Evicts the oldest block and returns it for the caller to retire. Returns null if there is none.
  std::shared_ptr<Block> EvictBlock() TAMIS_REQUIRES(kCacheHolder);

 private:
  static constexpr size_t kHeaderSize = sizeof(uint32_t);

  char* Address(uint64_t position) const {
    // The order of the two loads matters: if the block is still in the queue after its place was
    // read, then that place had not yet been given to a later block.
    const uint64_t number = position >> shift_;
    char* block = places_[number & (places_.size() - 1)].load();
    if (number < oldest_.load()) return nullptr;
    return block + (position & (budget_.block_size() - 1));
  }
  static size_t Footprint(size_t size) {
    return (kHeaderSize + size + kCacheLineSize - 1) & ~(kCacheLineSize - 1);
  }
  bool Fits(uint64_t position, size_t size) const;

  MemoryBudget& budget_;
  const int shift_;                         // from a position to its block's number
  std::vector<std::atomic<char*>> places_;  // by block number, modulo a power of two
  std::atomic<uint64_t> oldest_ = 1;        // block 0 never exists, so kNowhere is never found
  std::atomic<uint64_t> aging_before_ = 0;
  std::atomic<bool> full_ = false;
  std::deque<std::shared_ptr<Block>> blocks_ TAMIS_GUARDED_BY(kCacheHolder);
  alignas(kCacheLineSize) std::atomic<uint64_t> next_ = kNowhere;
};

}  // namespace tamis::internal
