#include "util/memory/page_ring.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <utility>

namespace tamis::internal {

PageRing::PageRing(MemoryBudget& budget)
    : budget_(budget),
      shift_(std::countr_zero(budget.block_size())),
      places_(std::bit_ceil(budget.limit() / budget.block_size() + 1)) {}

bool PageRing::Fits(uint64_t position, size_t size) const {
  const uint64_t number = position >> shift_;
  return number >= oldest_.load() && (position + Footprint(size)) >> shift_ == number;
}

PageRing::Space PageRing::TryAllocate(size_t size) {
  uint64_t position = next_.load();
  do {
    if (!Fits(position, size)) return {};
  } while (!next_.compare_exchange_weak(position, position + Footprint(size)));
  char* start = Address(position);
  if (start == nullptr) return {};
  Store(start, static_cast<uint32_t>(size));
  return {start + kHeaderSize, position};
}

const Block& PageRing::AddBlock(size_t free_blocks) {
  assert(blocks_.size() < places_.size());
  const uint64_t number = oldest_.load() + blocks_.size();
  blocks_.push_back(std::make_shared<Block>(budget_, MemoryUse::kPages));
  places_[number & (places_.size() - 1)].store(blocks_.back()->data());
  next_.store(number << shift_);
  full_.store(free_blocks == 0);
  // A page is aging if it will be evicted before another quarter of the ring has been filled.
  const size_t quarter = (blocks_.size() + free_blocks) / 4;
  aging_before_.store(oldest_.load() + quarter - std::min(quarter, free_blocks));
  return *blocks_.back();
}

std::shared_ptr<Block> PageRing::EvictBlock() {
  if (blocks_.empty()) return nullptr;
  std::shared_ptr<Block> block = std::move(blocks_.front());
  blocks_.pop_front();
  oldest_.fetch_add(1);
  return block;
}

}  // namespace tamis::internal
