#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "util/cpu.h"
#include "util/fork.h"

namespace tamis::internal {

inline constexpr uint32_t kNoThreadIndex = UINT32_MAX;
inline constinit thread_local uint32_t this_thread_index = kNoThreadIndex;
uint32_t ClaimThreadIndex();

// Returns a small number that no other living thread has. It is reused after this thread ends.
inline uint32_t ThreadIndex() {
  const uint32_t index = this_thread_index;
  return index != kNoThreadIndex ? index : ClaimThreadIndex();
}

// A T for each thread, on cache lines of its own. A T outlives its thread and passes to the next
// one with the same index, so a sum over all of them loses nothing.
template <class T>
class PerThread {
 public:
  PerThread() { AddSegment(0); }

  [[gnu::always_inline]] T& Local() {
    const size_t place = ThreadIndex() + kFirstSegmentSize;
    const auto segment =
        static_cast<size_t>(std::countl_zero(kFirstSegmentSize) - std::countl_zero(place));
    Cell* cells = segments_[segment].load();
    if (cells == nullptr) [[unlikely]]
      cells = AddSegment(segment);
    return cells[place - (kFirstSegmentSize << segment)].value;
  }

  // Visits every T while the threads keep running, so a T's members must be atomic.
  template <class Visit>
  void ForEach(Visit visit) const {
    const_cast<PerThread*>(this)->ForEach([&](const T& value) { visit(value); });
  }
  template <class Visit>
  void ForEach(Visit visit) {
    for (size_t segment = 0; segment < segments_.size(); ++segment) {
      Cell* cells = segments_[segment].load();
      if (cells == nullptr) continue;
      for (size_t i = 0; i < kFirstSegmentSize << segment; ++i) visit(cells[i].value);
    }
  }

 private:
  static constexpr size_t kFirstSegmentSize = 16;  // each later segment is twice as large

  struct alignas(kCacheLineSize) Cell {
    T value{};
  };

  [[gnu::noinline]] Cell* AddSegment(size_t segment) {
    const MutexLock lock(mutex_);
    if (segments_[segment].load() == nullptr) {
      segments_[segment].store(owned_.emplace_back(kFirstSegmentSize << segment).data());
    }
    return segments_[segment].load();
  }

  std::array<std::atomic<Cell*>, 20> segments_{};  // enough for more threads than Linux allows
  ForkSafeMutex mutex_;
  std::vector<std::vector<Cell>> owned_ TAMIS_GUARDED_BY(mutex_);
};

}  // namespace tamis::internal
