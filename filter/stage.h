// A stage is one fixed-size array of a standalone filter's bits, which threads share without a
// lock. A bit is only ever set, and guards no other memory, so every access is relaxed.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "filter/shape.h"
#include "tamis/status.h"
#include "util/memory/mapped_memory.h"

namespace tamis::internal {

class BloomStage {
 public:
  struct Census {
    uint64_t set_bits = 0;
    double keys = 0;
    double false_positive_rate = 0;
  };

  // Creates a stage with no bit set. `shape` must be valid.
  static Result<std::unique_ptr<BloomStage>> Create(const BloomShape& shape);
  BloomStage(const BloomShape& shape, MappedMemory memory);

  const BloomShape& shape() const { return shape_; }

  void Add(uint64_t hash);
  bool MayContain(uint64_t hash) const {
    return visits_ == 1 ? Probe(hash, shape_.hash_count) : ProbeAll(hash);
  }
  // Like MayContain, but hashes the key and probes in one short sequence of instructions. A check
  // waits for memory, and the shorter it is, the more later checks the processor starts meanwhile.
  bool HashAndProbe(std::string_view key) const;
  void Prefetch(uint64_t hash) const {
    for (uint32_t visit = 0; visit < visits_; ++visit) {
      __builtin_prefetch(WordsOf(HashOfVisit(hash, visit)));
    }
  }

  // `other` must have the same line and hash counts.
  void Merge(const BloomStage& other);
  Census TakeCensus() const;

  // `offset` and `size` are in bytes, and must be multiples of the size of a line.
  void AppendBytes(uint64_t offset, uint64_t size, std::string& out) const;
  // Returns the raw bytes, so that the stage can be filled before any other thread can reach it.
  std::span<char> bytes() { return {memory_.get(), shape_.bytes()}; }

  // The number of keys added to this stage. Only a filter that grows keeps this count.
  std::atomic<uint64_t>& added() { return added_; }
  const std::atomic<uint64_t>& added() const { return added_; }

 private:
  static constexpr size_t kLineWords = sizeof(BloomLine) / sizeof(uint64_t);

  uint64_t* words() const { return reinterpret_cast<uint64_t*>(memory_.get()); }
  uint64_t* WordsOf(uint64_t hash) const {
    return words() + kLineWords * BloomLineOf(hash, shape_.line_count);
  }
  uint64_t Word(size_t index) const {
    return std::atomic_ref(words()[index]).load(std::memory_order_relaxed);
  }
  bool Probe(uint64_t hash, uint32_t probes) const;
  bool ProbeAll(uint64_t hash) const;
  // This is not inlined, so that the fast path of HashAndProbe needs no stack frame.
  [[gnu::noinline]] bool HashThenProbe(std::string_view key) const;
#if defined(__x86_64__)
  static constexpr size_t kShortKeySize = 32;  // hashing a longer key needs more registers
  [[gnu::target("avx2"), gnu::flatten]] bool HashAndProbeAvx2(std::string_view key) const;
#endif

  MappedMemory memory_;
  BloomShape shape_;
  uint32_t visits_;
  std::array<uint8_t, kMaxBloomHashes / kProbesPerVisit> probes_{};  // the probes of each visit
  // This has a cache line of its own, so that adds do not slow the readers of the members above.
  alignas(64) std::atomic<uint64_t> added_ = 0;
};

}  // namespace tamis::internal
