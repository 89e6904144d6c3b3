#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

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

// The filter of the keys in a run of data blocks, sized to their number. Its lines follow it in
// memory, so a lookup can fetch them and it together.
class alignas(BloomLine) FilterChunk final : public Cached {
 public:
  // Bloom stands in for a Ribbon that would be tiny or will not solve.
  static std::shared_ptr<FilterChunk> Build(std::span<const uint64_t> hashes,
                                            const FilterPlan& plan, MemoryBudget& budget);
  // Null if the shape is unknown or the bytes do not fit it.
  static std::shared_ptr<FilterChunk> Parse(std::string_view bytes, FilterShape shape,
                                            MemoryBudget& budget);

  FilterShape shape() const;
  std::string_view bytes() const {
    return {data(), ribbon_ ? ribbon_->size() : lines_.size_bytes()};
  }
  // What theory expects, given how many hashes it was built from.
  double FalsePositiveRate(size_t hash_count) const;

  // Starts to fetch what rejects most absent keys. It reads nothing of `chunk`, so it is told the
  // shape and the size of the bytes.
  static void Prefetch(const FilterChunk* chunk, FilterShape shape, size_t size, uint64_t hash) {
    internal::Prefetch(chunk, sizeof(FilterChunk));
    if (shape.kind == ChunkKind::kRibbon)
      return Ribbon::Prefetch(chunk->data(), shape.parameter, hash);
    internal::Prefetch(chunk->data() +
                       BloomLineOf(hash, size / sizeof(BloomLine)) * sizeof(BloomLine));
  }
  // What more a key needs that is there.
  void PrefetchRest(uint64_t hash) const {
    if (ribbon_) ribbon_->PrefetchRest(data(), hash);
  }
  bool MayContain(uint64_t hash) const {
    return ribbon_ ? ribbon_->MayContain(data(), hash)
                   : BloomMayContain(lines_[BloomLineOf(hash, lines_.size())], hash, probes_);
  }

 private:
  // With `size` bytes of zeros.
  static std::shared_ptr<FilterChunk> New(size_t size, MemoryBudget& budget);
  FilterChunk(std::span<BloomLine> lines, MemoryBudget& budget);
  const char* data() const { return reinterpret_cast<const char*>(this + 1); }

  const std::span<BloomLine> lines_;  // for a Ribbon, just aligned bytes
  std::optional<Ribbon> ribbon_;
  uint32_t probes_ = 0;
};

}  // namespace tamis::internal
