#include "util/memory/budget.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

namespace tamis::internal {
namespace {

constexpr size_t kSmallestBlock = size_t{8} << 10;
constexpr size_t kLargestBlock = size_t{2} << 20;
constexpr size_t kBlocksInBudget = 128;

}  // namespace

void Unmapper::operator()(char* memory) const {
  ASAN_UNPOISON_MEMORY_REGION(memory, size);
  munmap(memory, size);
}

MemoryBudget::MemoryBudget(size_t limit)
    : limit_(limit),
      block_size_(
          std::clamp(std::bit_floor(limit / kBlocksInBudget), kSmallestBlock, kLargestBlock)) {}

size_t MemoryBudget::live() const {
  size_t sum = 0;
  for (size_t use = 0; use < static_cast<size_t>(MemoryUse::kRetired); ++use)
    sum += used_[use].load();
  return sum;
}

size_t MemoryBudget::total() const { return live() + used(MemoryUse::kRetired); }

void MemoryBudget::ShrinkPool() {
  const MutexLock lock(mutex_);
  const size_t room = pool_closed_ ? 0 : (limit_ - std::min(limit_, total())) / block_size_;
  while (pool_.size() > room) pool_.pop_back();
}

void MemoryBudget::ClosePool() {
  const MutexLock lock(mutex_);
  pool_closed_ = true;
  pool_.clear();
}

MappedMemory MemoryBudget::TakeFromPool() {
  {
    const MutexLock lock(mutex_);
    if (!pool_.empty()) {
      MappedMemory memory = std::move(pool_.back());
      pool_.pop_back();
      ASAN_UNPOISON_MEMORY_REGION(memory.get(), block_size_);
      return memory;
    }
  }
  void* memory =
      mmap(nullptr, block_size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<char*>(memory), Unmapper{block_size_}};
}

void MemoryBudget::ReturnToPool(MappedMemory memory) {
  ASAN_POISON_MEMORY_REGION(memory.get(), block_size_);
  {
    const MutexLock lock(mutex_);
    pool_.push_back(std::move(memory));
  }
  ShrinkPool();
}

void Charge::Resize(size_t bytes) {
  // Unsigned arithmetic wraps, so this also subtracts.
  budget_.used_[static_cast<size_t>(use_)].fetch_add(bytes - bytes_);
  bytes_ = bytes;
}

void Charge::MoveTo(MemoryUse use) {
  const size_t bytes = bytes_;
  Resize(0);
  use_ = use;
  Resize(bytes);
}

Block::~Block() {
  charge_.Resize(0);
  charge_.budget().ReturnToPool(std::move(memory_));
}

}  // namespace tamis::internal
