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

// These numbers are stored in tables. A chunk of a kind unknown to this release answers "maybe".
enum class ChunkKind : uint8_t { kNone = 0, kBloom = 1, kRibbon = 2 };

// What filter a new table is to have.
struct FilterPlan {
  ChunkKind kind = ChunkKind::kBloom;
  double bits_per_key = 10;
  bool provisional = false;  // chosen in the belief that the table will soon be merged
};

// Says how to read a chunk's bytes. It is kept in the table's metadata.
struct FilterShape {
  ChunkKind kind = ChunkKind::kNone;
  uint32_t parameter = 0;  // Bloom's number of probes, or Ribbon::parameter()
};

// Prefixes go into the same chunk as keys, so a prefix is hashed differently from an equal key.
inline uint64_t HashPrefix(std::string_view prefix) { return Scramble(~HashKey(prefix)); }

// The filter of the keys in some consecutive data blocks, sized to their number. The filter's bytes
// directly follow this object in memory, so a lookup can fetch both together.
class alignas(BloomLine) FilterChunk final : public Cached {
 public:
  // Builds a Bloom filter instead of a planned Ribbon that would be tiny or has no solution.
  static std::shared_ptr<FilterChunk> Build(std::span<const uint64_t> hashes,
                                            const FilterPlan& plan, MemoryBudget& budget);
  // Returns null if the shape is unknown or the bytes do not fit it.
  static std::shared_ptr<FilterChunk> Parse(std::string_view bytes, FilterShape shape,
                                            MemoryBudget& budget);

  FilterShape shape() const;
  std::string_view bytes() const {
    return {data(), ribbon_ ? ribbon_->size() : lines_.size_bytes()};
  }
  // Returns the rate that theory predicts, given how many hashes the chunk was built from.
  double FalsePositiveRate(size_t hash_count) const;

  // Starts to fetch the cache lines that reject most absent keys. To avoid a cache miss it reads
  // nothing of `chunk`, so the caller passes the chunk's shape and the size of its bytes.
  static void Prefetch(const FilterChunk* chunk, FilterShape shape, size_t size, uint64_t hash) {
    internal::Prefetch(chunk, sizeof(FilterChunk));
    if (shape.kind == ChunkKind::kRibbon)
      return Ribbon::Prefetch(chunk->data(), shape.parameter, hash);
    internal::Prefetch(chunk->data() +
                       BloomLineOf(hash, size / sizeof(BloomLine)) * sizeof(BloomLine));
  }
  // Starts to fetch the other cache lines, which the probe for a key that is present will read.
  void PrefetchRest(uint64_t hash) const {
    if (ribbon_) ribbon_->PrefetchRest(data(), hash);
  }
  bool MayContain(uint64_t hash) const {
    return ribbon_ ? ribbon_->MayContain(data(), hash)
                   : BloomMayContain(lines_[BloomLineOf(hash, lines_.size())], hash, probes_);
  }

 private:
  // Allocates a chunk that is followed by `size` bytes of zeros.
  static std::shared_ptr<FilterChunk> New(size_t size, MemoryBudget& budget);
  FilterChunk(std::span<BloomLine> lines, MemoryBudget& budget);
  const char* data() const { return reinterpret_cast<const char*>(this + 1); }

  const std::span<BloomLine> lines_;  // for a Ribbon, just aligned bytes
  std::optional<Ribbon> ribbon_;
  uint32_t probes_ = 0;
};

}  // namespace tamis::internal
