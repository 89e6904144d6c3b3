#include "table/filter_chunk.h"

#include <cmath>
#include <cstring>
#include <memory_resource>
#include <new>

namespace tamis::internal {
namespace {

// Below this, rounding up to blocks of 128 rows costs a Ribbon its advantage.
constexpr size_t kFewestRibbonKeys = 384;

}  // namespace

FilterChunk::FilterChunk(std::span<BloomLine> lines, MemoryBudget& budget)
    : Cached(budget, MemoryUse::kFilters), lines_(lines) {
  SetMemoryBytes(sizeof(FilterChunk) + lines_.size_bytes());
}

std::shared_ptr<FilterChunk> FilterChunk::New(size_t size, MemoryBudget& budget) {
  const size_t count = (size + sizeof(BloomLine) - 1) / sizeof(BloomLine);
  const size_t bytes = sizeof(FilterChunk) + count * sizeof(BloomLine);
  std::pmr::memory_resource& heap = budget.heap();
  auto* memory = static_cast<char*>(heap.allocate(bytes, alignof(FilterChunk)));
  auto* lines = reinterpret_cast<BloomLine*>(memory + sizeof(FilterChunk));
  std::uninitialized_value_construct_n(lines, count);
  return {new (memory) FilterChunk({lines, count}, budget), [&heap, bytes](FilterChunk* chunk) {
            std::destroy_at(chunk);
            heap.deallocate(chunk, bytes, alignof(FilterChunk));
          }};
}

std::shared_ptr<FilterChunk> FilterChunk::Build(std::span<const uint64_t> hashes,
                                                const FilterPlan& plan, MemoryBudget& budget) {
  const auto size =
      static_cast<size_t>(std::ceil(static_cast<double>(hashes.size()) * plan.bits_per_key / 8));
  std::shared_ptr<FilterChunk> chunk = New(size, budget);
  const std::span<BloomLine> lines = chunk->lines_;
  if (plan.kind == ChunkKind::kRibbon && hashes.size() >= kFewestRibbonKeys) {
    chunk->ribbon_ = Ribbon::Build(hashes, {reinterpret_cast<char*>(lines.data()), size});
    if (chunk->ribbon_) return chunk;
  }
  const uint32_t probes = BestBloomProbes(plan.bits_per_key);
  for (const uint64_t hash : hashes) BloomAdd(lines[BloomLineOf(hash, lines.size())], hash, probes);
  chunk->probes_ = probes;
  return chunk;
}

std::shared_ptr<FilterChunk> FilterChunk::Parse(std::string_view bytes, FilterShape shape,
                                                MemoryBudget& budget) {
  std::shared_ptr<FilterChunk> chunk = New(bytes.size(), budget);
  if (shape.kind == ChunkKind::kRibbon) {
    chunk->ribbon_ = Ribbon::FromParameter(shape.parameter, bytes.size());
  } else if (shape.kind == ChunkKind::kBloom && shape.parameter <= kMaxBloomProbes &&
             !bytes.empty() && bytes.size() % sizeof(BloomLine) == 0) {
    chunk->probes_ = shape.parameter;
  }
  if (!chunk->ribbon_ && chunk->probes_ == 0) return nullptr;
  std::memcpy(chunk->lines_.data(), bytes.data(), bytes.size());
  return chunk;
}

FilterShape FilterChunk::shape() const {
  return ribbon_ ? FilterShape{ChunkKind::kRibbon, ribbon_->parameter()}
                 : FilterShape{ChunkKind::kBloom, probes_};
}

double FilterChunk::FalsePositiveRate(size_t hash_count) const {
  if (ribbon_) return ribbon_->FalsePositiveRate();
  return BloomFalsePositiveRate(
      8.0 * static_cast<double>(bytes().size()) / static_cast<double>(hash_count), probes_);
}

}  // namespace tamis::internal
