#include "util/memory/cache_heap.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

namespace tamis::internal {
namespace {

constexpr size_t kGrain = 128;
constexpr size_t kExtentSize = size_t{4} << 20;
constexpr size_t kMostWarmPieces = 128;

// Other sizes are left to malloc: small allocations share their pages anyway, and malloc gives each
// large one a mapping of its own.
bool IsOurs(size_t size, size_t alignment) {
  return size >= 8 * kGrain && size <= kExtentSize / 4 && alignment <= kGrain;
}

size_t RoundUp(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

std::span<char> WholePages(char* start, size_t size) {
  static const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t skip = std::min(size, -reinterpret_cast<uintptr_t>(start) % page);
  return {start + skip, (size - skip) / page * page};
}

}  // namespace

void* CacheHeap::do_allocate(size_t size, size_t alignment) {
  if (!IsOurs(size, alignment)) return std::pmr::new_delete_resource()->allocate(size, alignment);
  const size_t rounded = RoundUp(size, kGrain);
  const MutexLock lock(mutex_);
  char* start = nullptr;
  if (const auto warm = std::ranges::find(warm_, rounded, &std::span<char>::size);
      warm != warm_.end()) {
    start = warm->data();
    warm_bytes_ -= rounded;
    warm_.erase(warm);
  } else {
    start = TakeCold(rounded);
  }
  MarkInUse(start, size);
  return start;
}

void CacheHeap::do_deallocate(void* memory, size_t size, size_t alignment) {
  if (!IsOurs(size, alignment))
    return std::pmr::new_delete_resource()->deallocate(memory, size, alignment);
  const std::span<char> piece(static_cast<char*>(memory), RoundUp(size, kGrain));
  MarkFree(piece.data(), piece.size());
  const MutexLock lock(mutex_);
  warm_.push_front(piece);
  for (warm_bytes_ += piece.size();
       warm_bytes_ > most_warm_bytes_ || warm_.size() > kMostWarmPieces; warm_.pop_back()) {
    warm_bytes_ -= warm_.back().size();
    Release(warm_.back());
  }
}

// Takes `size` bytes from the smallest cold stretch that is large enough.
char* CacheHeap::TakeCold(size_t size) {
  if (cold_by_size_.empty() || cold_by_size_.rbegin()->first < size) {
    char* extent = extents_.emplace_back(MapMemory(kExtentSize)).get();
    madvise(extent, kExtentSize, MADV_NOHUGEPAGE);  // a huge page would fill the holes again
    AddCold(extent, kExtentSize - kGrain);          // so that two extents never touch
  }
  const auto [found, start] = *cold_by_size_.lower_bound({size, nullptr});
  RemoveCold(start, found);
  if (found > size) AddCold(start + size, found - size);
  return start;
}

void CacheHeap::Release(std::span<char> piece) {
  char* start = piece.data();
  char* end = start + piece.size();
  if (const auto after = cold_by_start_.find(end); after != cold_by_start_.end()) {
    end += after->second;
    RemoveCold(after->first, after->second);
  }
  if (auto before = cold_by_start_.lower_bound(start); before != cold_by_start_.begin()) {
    if (--before; before->first + before->second == start) {
      start = before->first;
      RemoveCold(before->first, before->second);
    }
  }
  const auto size = static_cast<size_t>(end - start);
  AddCold(start, size);
  if (const std::span<char> pages = WholePages(start, size); !pages.empty())
    madvise(pages.data(), pages.size(), MADV_DONTNEED);
}

void CacheHeap::AddCold(char* start, size_t size) {
  cold_by_start_.emplace(start, size);
  cold_by_size_.emplace(size, start);
  stranded_bytes_ += size - WholePages(start, size).size();
}

void CacheHeap::RemoveCold(char* start, size_t size) {
  cold_by_start_.erase(start);
  cold_by_size_.erase({size, start});
  stranded_bytes_ -= size - WholePages(start, size).size();
}

}  // namespace tamis::internal
