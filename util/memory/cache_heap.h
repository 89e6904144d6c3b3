#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <map>
#include <memory_resource>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "util/fork.h"
#include "util/memory/mapped_memory.h"

namespace tamis::internal {

// Memory for filter chunks and page indexes, which gives freed pages back to the kernel.
//
// malloc would keep them, in the arena of whichever thread had allocated them. The flusher, the
// compactor and a reader could then each hold a budget's worth of evicted chunks, and none of that
// could become a memstore. A few freed allocations are kept "warm", with their pages, so that
// steady eviction and reloading make no system call. All other free memory is "cold". Any thread
// may call.
class CacheHeap final : public std::pmr::memory_resource {
 public:
  explicit CacheHeap(size_t most_warm_bytes) : most_warm_bytes_(most_warm_bytes) {}

  // Returns the bytes that are free but not given back to the kernel: warm allocations, and the
  // free parts of pages that are partly in use.
  size_t idle_bytes() const { return warm_bytes_ + stranded_bytes_; }

 private:
  void* do_allocate(size_t size, size_t alignment) override TAMIS_EXCLUDES(mutex_);
  void do_deallocate(void* memory, size_t size, size_t alignment) override TAMIS_EXCLUDES(mutex_);
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  char* TakeCold(size_t size) TAMIS_REQUIRES(mutex_);
  void Release(std::span<char> piece) TAMIS_REQUIRES(mutex_);
  void AddCold(char* start, size_t size) TAMIS_REQUIRES(mutex_);
  void RemoveCold(char* start, size_t size) TAMIS_REQUIRES(mutex_);

  const size_t most_warm_bytes_;
  ForkSafeMutex mutex_;
  std::vector<MappedMemory> extents_ TAMIS_GUARDED_BY(mutex_);
  std::deque<std::span<char>> warm_ TAMIS_GUARDED_BY(mutex_);  // newest first
  std::atomic<size_t> warm_bytes_ = 0;
  std::atomic<size_t> stranded_bytes_ = 0;
  // These two index the cold stretches. No two touch, and the kernel has their whole pages back.
  std::map<char*, size_t> cold_by_start_ TAMIS_GUARDED_BY(mutex_);
  std::set<std::pair<size_t, char*>> cold_by_size_ TAMIS_GUARDED_BY(mutex_);
};

}  // namespace tamis::internal
