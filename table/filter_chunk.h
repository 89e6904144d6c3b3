#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "util/cpu.h"
#include "util/filter/bloom.h"
#include "util/memory/cache.h"

namespace tamis::internal {

// The stored numbers. A chunk of a kind that this release does not know answers "maybe".
enum class ChunkKind : uint8_t { kNone = 0, kBloom = 1 };

// How to read a chunk's bytes; kept in the table's metadata.
struct FilterShape {
  ChunkKind kind = ChunkKind::kNone;
  uint32_t parameter = 0;  // for Bloom, the number of probes
};

// The filter of the keys in a run of data blocks, sized to their number.
class FilterChunk final : public Cached {
 public:
  static std::shared_ptr<FilterChunk> Build(std::span<const uint64_t> hashes, double bits_per_key,
                                            MemoryBudget& budget);
  // Null if the shape is unknown or the bytes do not fit it.
  static std::shared_ptr<FilterChunk> Parse(std::string_view bytes, FilterShape shape,
                                            MemoryBudget& budget);
  FilterChunk(FilterShape shape, size_t line_count, MemoryBudget& budget);

  FilterShape shape() const { return shape_; }
  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(lines_.data()), lines_.size() * sizeof(BloomLine)};
  }

  void Prefetch(uint64_t hash) const {
    internal::Prefetch(&lines_[BloomLineOf(hash, lines_.size())]);
  }
  bool MayContain(uint64_t hash) const {
    return BloomMayContain(lines_[BloomLineOf(hash, lines_.size())], hash, shape_.parameter);
  }

 private:
  const FilterShape shape_;
  std::vector<BloomLine> lines_;
};

}  // namespace tamis::internal
