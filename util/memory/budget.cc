#include "util/memory/budget.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tamis::internal {
namespace {

constexpr size_t kSmallestBlock = size_t{8} << 10;
constexpr size_t kLargestBlock = size_t{2} << 20;
constexpr size_t kBlocksInBudget = 128;

}  // namespace

MemoryBudget::MemoryBudget(size_t limit)
    : limit_(limit),
      block_size_(
          std::clamp(std::bit_floor(limit / kBlocksInBudget), kSmallestBlock, kLargestBlock)),
      heap_(limit / 64) {}

size_t MemoryBudget::live() const {
  size_t sum = heap_.idle_bytes();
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
  const MutexLock lock(mutex_);
  if (pool_.empty()) return {nullptr, Unmapper{0}};
  MappedMemory memory = std::move(pool_.back());
  pool_.pop_back();
  MarkInUse(memory.get(), block_size_);
  return memory;
}

void MemoryBudget::ReturnToPool(MappedMemory memory) {
  MarkFree(memory.get(), block_size_);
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

Block::Block(MemoryBudget& budget, MemoryUse use)
    : charge_(budget, use, budget.block_size()),
      memory_(budget.TakeFromPool()),
      fresh_(memory_ == nullptr) {
  if (fresh_) memory_ = MapMemory(budget.block_size());
}

Block::~Block() {
  charge_.Resize(0);
  charge_.budget().ReturnToPool(std::move(memory_));
}

}  // namespace tamis::internal
