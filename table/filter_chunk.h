#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "util/cpu.h"
#include "util/filter/bloom.h"
#include "util/filter/ribbon.h"
#include "util/hash.h"
#include "util/memory/cache.h"

namespace tamis::internal {

// The stored numbers. A chunk of a kind that this release does not know answers "maybe".
enum class ChunkKind : uint8_t { kNone = 0, kBloom = 1, kRibbon = 2 };

// What filter a new table is to have.
struct FilterPlan {
  ChunkKind kind = ChunkKind::kBloom;
  double bits_per_key = 10;
  bool provisional = false;  // chosen in the belief that the table will soon be merged
};

// How to read a chunk's bytes; kept in the table's metadata.
struct FilterShape {
  ChunkKind kind = ChunkKind::kNone;
  uint32_t parameter = 0;  // Bloom's number of probes, or Ribbon::parameter()
};

// A prefix enters the same chunk as the keys, under a hash that the equal key does not have.
inline uint64_t HashPrefix(std::string_view prefix) { return Scramble(~HashKey(prefix)); }

// The filter of the keys in a run of data blocks, sized to their number.
class FilterChunk final : public Cached {
 public:
  // Bloom stands in for a Ribbon that would be tiny or will not solve.
  static std::shared_ptr<FilterChunk> Build(std::span<const uint64_t> hashes,
                                            const FilterPlan& plan, MemoryBudget& budget);
  // Null if the shape is unknown or the bytes do not fit it.
  static std::shared_ptr<FilterChunk> Parse(std::string_view bytes, FilterShape shape,
                                            MemoryBudget& budget);
  FilterChunk(size_t size, MemoryBudget& budget);

  FilterShape shape() const;
  std::string_view bytes() const {
    return {data(), ribbon_ ? ribbon_->size() : lines_.size() * sizeof(BloomLine)};
  }
  // What theory expects, given how many hashes it was built from.
  double FalsePositiveRate(size_t hash_count) const;

  void Prefetch(uint64_t hash) const {
    if (ribbon_) return ribbon_->Prefetch(data(), hash);
    internal::Prefetch(&LineOf(hash));
  }
  // What more a key needs that is there.
  void PrefetchRest(uint64_t hash) const {
    if (ribbon_) ribbon_->PrefetchRest(data(), hash);
  }
  bool MayContain(uint64_t hash) const {
    return ribbon_ ? ribbon_->MayContain(data(), hash)
                   : BloomMayContain(LineOf(hash), hash, probes_);
  }

 private:
  const char* data() const { return reinterpret_cast<const char*>(lines_.data()); }
  const BloomLine& LineOf(uint64_t hash) const { return lines_[BloomLineOf(hash, lines_.size())]; }

  std::pmr::vector<BloomLine> lines_;  // for a Ribbon, just aligned bytes
  std::optional<Ribbon> ribbon_;
  uint32_t probes_ = 0;
};

}  // namespace tamis::internal
