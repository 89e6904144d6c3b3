// Keeps what reads fetch, in whatever room the memory budget has left.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <utility>

#include "util/epoch.h"
#include "util/fork.h"
#include "util/memory/budget.h"
#include "util/memory/page_ring.h"

namespace tamis::internal {

// A filter chunk or a page index. It is immutable once shared.
class Cached : public std::enable_shared_from_this<Cached> {
 protected:
  Cached(MemoryBudget& budget, MemoryUse use) : use_(use), charge_(budget, use) {}
  ~Cached() = default;
  void SetMemoryBytes(size_t bytes) { charge_.Resize(bytes); }

 private:
  friend class Cache;
  const MemoryUse use_;
  Charge charge_;
};

// Where a table finds one of its Cached objects. It must be given to Cache::Forget before it dies.
class CacheSlotBase {
 protected:
  const Cached* Find() const {
    // Relaxed: only a hint. Looking first keeps the line shared among readers.
    if (!used_.load(std::memory_order_relaxed)) used_.store(true, std::memory_order_relaxed);
    return object_.load();
  }
  const Cached* Peek() const { return object_.load(); }

 private:
  friend class Cache;
  std::atomic<const Cached*> object_ = nullptr;
  mutable std::atomic<bool> used_ = false;
  // Under the cache's mutex.
  std::shared_ptr<Cached> owner_;
  std::list<CacheSlotBase*>::iterator place_;
};

template <class T>
class CacheSlot : public CacheSlotBase {
 public:
  // Null if not resident. It needs an epoch guard, and the object lasts as long as that does.
  const T* Find() const { return static_cast<const T*>(CacheSlotBase::Find()); }
  // The same, but it does not count as a use.
  const T* Peek() const { return static_cast<const T*>(CacheSlotBase::Peek()); }
};

// Under pressure data pages go first, then page indexes, and filter chunks last, since a chunk
// spares the most reads for its size. What is evicted is retired through the epochs, so a hit takes
// no lock. While slow readers hold back too much of that, nothing new is let in.
class Cache {
 public:
  Cache(MemoryBudget& budget, Epochs& epochs);

  // Puts `object` in the slot, unless that is filled or there is no room.
  void Offer(CacheSlotBase& slot, std::shared_ptr<Cached> object) TAMIS_EXCLUDES(mutex_);
  // Empties a slot that no reader can reach any more.
  void Forget(CacheSlotBase& slot) TAMIS_EXCLUDES(mutex_);

  const PageRing& pages() const { return pages_; }
  // Needs an epoch guard. It may refuse.
  PageRing::Space AllocatePage(size_t size) TAMIS_EXCLUDES(mutex_) {
    if (size > pages_.largest_page()) return {};
    const PageRing::Space space = pages_.TryAllocate(size);
    return space.data != nullptr || !GrowPages(size) ? space : pages_.TryAllocate(size);
  }

  uint64_t filter_evictions() const { return filter_evictions_; }
  // Set before use. It is called under the cache's lock, at the first eviction of a filter chunk
  // and now and then after that.
  std::function<void()> on_filter_paging;

  // Makes room after something that cannot be evicted has grown.
  void Trim() TAMIS_EXCLUDES(mutex_);
  // Evicts everything, and lets nothing in from now on.
  void Close() TAMIS_EXCLUDES(mutex_);

 private:
  using Clock = std::list<CacheSlotBase*>;

  bool GrowPages(size_t size) TAMIS_EXCLUDES(mutex_);
  void EvictDownToTarget() TAMIS_REQUIRES(mutex_);
  bool EvictPages() TAMIS_REQUIRES(mutex_);
  bool EvictFrom(Clock& clock) TAMIS_REQUIRES(mutex_);
  std::shared_ptr<Cached> Unlink(CacheSlotBase& slot) TAMIS_REQUIRES(mutex_);
  Clock& ClockOf(const Cached& object) TAMIS_REQUIRES(mutex_) {
    return object.use_ == MemoryUse::kFilters ? filters_ : indexes_;
  }

  MemoryBudget& budget_;
  Epochs& epochs_;
  const size_t reserve_;        // of the limit, for what is evicted and not yet freed
  std::atomic<size_t> target_;  // the rest
  std::atomic<uint64_t> filter_evictions_ = 0;
  ForkSafeMutex mutex_;
  Clock filters_ TAMIS_GUARDED_BY(mutex_);
  Clock indexes_ TAMIS_GUARDED_BY(mutex_);
  PageRing pages_;
};

}  // namespace tamis::internal
