#include "table/filter_chunk.h"

#include <cmath>
#include <cstring>

namespace tamis::internal {

FilterChunk::FilterChunk(FilterShape shape, size_t line_count, MemoryBudget& budget)
    : Cached(budget, MemoryUse::kFilters), shape_(shape), lines_(line_count) {
  SetMemoryBytes(sizeof(FilterChunk) + bytes().size());
}

std::shared_ptr<FilterChunk> FilterChunk::Build(std::span<const uint64_t> hashes,
                                                double bits_per_key, MemoryBudget& budget) {
  const double bits = static_cast<double>(hashes.size()) * bits_per_key;
  const auto line_count = static_cast<size_t>(std::ceil(bits / (8 * sizeof(BloomLine))));
  const uint32_t probes = BestBloomProbes(bits_per_key);
  auto chunk =
      std::make_shared<FilterChunk>(FilterShape{ChunkKind::kBloom, probes}, line_count, budget);
  for (const uint64_t hash : hashes)
    BloomAdd(chunk->lines_[BloomLineOf(hash, line_count)], hash, probes);
  return chunk;
}

std::shared_ptr<FilterChunk> FilterChunk::Parse(std::string_view bytes, FilterShape shape,
                                                MemoryBudget& budget) {
  if (shape.kind != ChunkKind::kBloom || shape.parameter == 0 ||
      shape.parameter > kMaxBloomProbes || bytes.empty() || bytes.size() % sizeof(BloomLine) != 0) {
    return nullptr;
  }
  auto chunk = std::make_shared<FilterChunk>(shape, bytes.size() / sizeof(BloomLine), budget);
  std::memcpy(chunk->lines_.data(), bytes.data(), bytes.size());
  return chunk;
}

}  // namespace tamis::internal
