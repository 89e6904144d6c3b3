// Counts memory against Options::memory_budget, and pools the blocks that its largest users share.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "util/cpu.h"
#include "util/fork.h"
#include "util/memory/cache_heap.h"
#include "util/memory/mapped_memory.h"

namespace tamis::internal {

enum class MemoryUse : uint8_t {
  kMemstores,
  kMetadata,
  kBuffers,  // of flushes, compactions and bulk loads
  kFilters,
  kIndexes,
  kPages,
  kRetired,  // evicted, but a reader may still hold it
};

// The budget only keeps count; the Cache and the write path act on the counts. Memstores and the
// page cache are made of blocks of one size, which pass between them through a pool, because fresh
// memory is slow to touch for the first time and blocks of one size cannot fragment.
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t limit);

  size_t limit() const { return limit_; }
  size_t block_size() const { return block_size_; }  // a power of two
  // Returns the heap from which filter chunks and page indexes are allocated.
  std::pmr::memory_resource& heap() { return heap_; }

  size_t used(MemoryUse use) const { return used_[static_cast<size_t>(use)].load(); }
  size_t total() const;
  // Returns the bytes that will remain in use once readers let go of what was evicted.
  size_t live() const;

  // Frees the pooled blocks that do not fit within the limit.
  void ShrinkPool() TAMIS_EXCLUDES(mutex_);
  // Frees all pooled blocks, and from now on every block that returns to the pool.
  void ClosePool() TAMIS_EXCLUDES(mutex_);

 private:
  friend class Charge;
  friend class Block;
  static constexpr size_t kUseCount = static_cast<size_t>(MemoryUse::kRetired) + 1;

  MappedMemory TakeFromPool() TAMIS_EXCLUDES(mutex_);  // null if the pool is empty
  void ReturnToPool(MappedMemory memory) TAMIS_EXCLUDES(mutex_);

  const size_t limit_;
  const size_t block_size_;
  // Every write reads the memstores' count, so the others must not share its cache line.
  struct alignas(kCacheLineSize) Count : std::atomic<size_t> {};
  std::array<Count, kUseCount> used_{};
  CacheHeap heap_;
  ForkSafeMutex mutex_;
  std::vector<MappedMemory> pool_ TAMIS_GUARDED_BY(mutex_);
  bool pool_closed_ TAMIS_GUARDED_BY(mutex_) = false;
};

// Bytes that count against the budget for as long as this lives. One thread changes it at a time.
class Charge {
 public:
  Charge(MemoryBudget& budget, MemoryUse use, size_t bytes = 0) : budget_(budget), use_(use) {
    Resize(bytes);
  }
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { Resize(0); }

  MemoryBudget& budget() const { return budget_; }
  size_t bytes() const { return bytes_; }
  MemoryUse use() const { return use_; }
  void Resize(size_t bytes);
  void MoveTo(MemoryUse use);

 private:
  MemoryBudget& budget_;
  MemoryUse use_;
  size_t bytes_ = 0;
};

// A block of memory, which has nothing to do with the data blocks of a table. It owns
// budget.block_size() bytes, aligned to a page of memory, with unknown contents.
class Block {
 public:
  Block(MemoryBudget& budget, MemoryUse use);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  char* data() const { return memory_.get(); }
  Charge& charge() { return charge_; }
  // Faults in all of a fresh block at once, which pays if the block will be filled. It takes a
  // while, and other threads may use the block meanwhile.
  void Prepare() const {
    if (fresh_) Populate(memory_);
  }

 private:
  Charge charge_;
  MappedMemory memory_;
  const bool fresh_;  // from the kernel, not the pool
};

}  // namespace tamis::internal
