#include "filter/stage.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <new>
#include <utility>

#include "util/coding.h"
#include "util/cpu.h"
#include "util/error.h"
#include "util/filter/bloom_avx2.h"

namespace tamis::internal {
namespace {

#if defined(__SANITIZE_THREAD__)
constexpr bool kThreadSanitizer = true;
#elif defined(__has_feature)
constexpr bool kThreadSanitizer = __has_feature(thread_sanitizer);
#else
constexpr bool kThreadSanitizer = false;
#endif

}  // namespace

Result<std::unique_ptr<BloomStage>> BloomStage::Create(const BloomShape& shape) {
  try {
    MappedMemory memory = MapMemory(shape.bytes());
    // With small pages, nearly every probe of a large filter misses the TLB too. It is only advice.
    if (shape.bytes() >= (size_t{2} << 20)) madvise(memory.get(), shape.bytes(), MADV_HUGEPAGE);
    return std::make_unique<BloomStage>(shape, std::move(memory));
  } catch (const std::bad_alloc&) {
    return Error(StatusCode::kNoSpace, "there is no memory for a filter of ", shape.bytes(),
                 " bytes");
  }
}

BloomStage::BloomStage(const BloomShape& shape, MappedMemory memory)
    : memory_(std::move(memory)), shape_(shape), visits_(shape.visits()) {
  for (uint32_t visit = 0; visit < visits_; ++visit) {
    probes_[visit] = static_cast<uint8_t>(shape.ProbesOfVisit(visit));
  }
}

void BloomStage::Add(uint64_t hash) {
  for (uint32_t visit = 0; visit < visits_; ++visit) {
    const uint64_t visit_hash = HashOfVisit(hash, visit);
    uint64_t* const line = WordsOf(visit_hash);
    for (uint32_t probe = 0; probe < probes_[visit]; ++probe) {
      const uint32_t bit = BloomBitOf(visit_hash, probe);
      std::atomic_ref(line[bit / 64]).fetch_or(uint64_t{1} << bit % 64, std::memory_order_relaxed);
    }
  }
}

// C++ has no atomic vector load, so the probe reads the line with plain loads while other threads
// may set its bits. Each bit that it sees is old or new, and either is a right answer.
// ThreadSanitizer cannot know that, and is given a copy.
bool BloomStage::Probe(uint64_t hash, uint32_t probes) const {
  if constexpr (kThreadSanitizer) {
    std::array<uint64_t, kLineWords> copy{};
    const size_t first = kLineWords * BloomLineOf(hash, shape_.line_count);
    for (size_t i = 0; i < kLineWords; ++i) copy[i] = Word(first + i);
    return BloomMayContain(std::bit_cast<BloomLine>(copy), hash, probes);
  }
  return BloomMayContain(*reinterpret_cast<const BloomLine*>(WordsOf(hash)), hash, probes);
}

#if defined(__x86_64__)
[[gnu::target("avx2"), gnu::flatten]] bool BloomStage::HashAndProbeAvx2(
    std::string_view key) const {
  if (key.size() > kShortKeySize) __builtin_unreachable();
  const uint64_t hash = HashKey(key);
  return BloomProbeEightAvx2(*reinterpret_cast<const BloomLine*>(WordsOf(hash)), hash, 0,
                             shape_.hash_count);
}
#endif

bool BloomStage::HashAndProbe(std::string_view key) const {
#if defined(__x86_64__)
  if (!kThreadSanitizer && key.size() <= kShortKeySize && visits_ == 1 && HasAvx2()) {
    return HashAndProbeAvx2(key);
  }
#endif
  return HashThenProbe(key);
}

bool BloomStage::HashThenProbe(std::string_view key) const { return MayContain(HashKey(key)); }

bool BloomStage::ProbeAll(uint64_t hash) const {
  for (uint32_t visit = 0; visit < visits_; ++visit) {
    if (!Probe(HashOfVisit(hash, visit), probes_[visit])) return false;
  }
  return true;
}

void BloomStage::Merge(const BloomStage& other) {
  for (size_t index = 0; index < kLineWords * shape_.line_count; ++index) {
    if (const uint64_t missing = other.Word(index) & ~Word(index); missing != 0) {
      std::atomic_ref(words()[index]).fetch_or(missing, std::memory_order_relaxed);
    }
  }
}

BloomStage::Census BloomStage::TakeCensus() const {
  Census census{.false_positive_rate = 1};
  std::array<uint32_t, kBloomLineBits + 1> lines_with{};  // [n] counts the lines with n bits set
  for (size_t line = 0; line < shape_.line_count; ++line) {
    size_t set = 0;
    for (size_t i = 0; i < kLineWords; ++i) {
      set += static_cast<size_t>(std::popcount(Word(line * kLineWords + i)));
    }
    ++lines_with[set];
    census.set_bits += set;
  }

  const double lines = shape_.line_count;
  double lines_per_key = 0;  // the bits that one key sets in an empty filter, in lines
  for (uint32_t visit = 0; visit < visits_; ++visit) {
    double passes = 0;
    for (size_t set = 1; set <= kBloomLineBits; ++set) {
      passes +=
          lines_with[set] * std::pow(static_cast<double>(set) / kBloomLineBits, probes_[visit]);
    }
    census.false_positive_rate *= passes / lines;
    lines_per_key += 1 - std::pow(1 - 1.0 / kBloomLineBits, probes_[visit]);
  }
  const auto clear_bits =
      static_cast<double>(std::max<uint64_t>(shape_.bits() - census.set_bits, 1));
  census.keys = lines / lines_per_key * std::log(static_cast<double>(shape_.bits()) / clear_bits);
  return census;
}

void BloomStage::AppendBytes(uint64_t offset, uint64_t size, std::string& out) const {
  const size_t start = out.size();
  out.resize(start + size);
  for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
    Store(out.data() + start + done, Word((offset + done) / sizeof(uint64_t)));
  }
}

}  // namespace tamis::internal
