#include "util/filter/bloom.h"

#include <cmath>

#include "util/cpu.h"
#include "util/filter/bloom_avx2.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace tamis::internal {
namespace {

constexpr double kLineBits = 8 * sizeof(BloomLine);

#if defined(__x86_64__)

[[gnu::target("avx2")]] bool MayContainAvx2(const BloomLine& line, uint64_t hash, uint32_t probes) {
  const bool all_set = BloomProbeEightAvx2(line, hash, 0, probes);
  if (probes <= 8) return all_set;
  return all_set && BloomProbeEightAvx2(line, hash, 8, probes - 8);
}

#elif defined(__aarch64__)

// Makes all sixteen probes at once. Each lane tests one of the line's bytes.
bool MayContainNeon(const BloomLine& line, uint64_t hash, uint32_t probes) {
  const auto high_halves = [hash](size_t first) {
    const uint32_t* multipliers = kBloomMultipliers.data() + first;
    const auto low = static_cast<uint32_t>(hash);
    return vcombine_u16(vshrn_n_u32(vmulq_n_u32(vld1q_u32(multipliers), low), 16),
                        vshrn_n_u32(vmulq_n_u32(vld1q_u32(multipliers + 4), low), 16));
  };
  const uint16x8_t first = vshrq_n_u16(high_halves(0), 7);
  const uint16x8_t second = vshrq_n_u16(high_halves(8), 7);
  const uint8x16_t byte_numbers = vcombine_u8(vshrn_n_u16(first, 3), vshrn_n_u16(second, 3));
  const uint8x16_t shifts =
      vandq_u8(vcombine_u8(vmovn_u16(first), vmovn_u16(second)), vdupq_n_u8(7));
  const uint8x16_t lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const uint8x16_t in_use =
      vshrq_n_u8(vcltq_u8(lanes, vdupq_n_u8(static_cast<uint8_t>(probes))), 7);
  const uint8x16_t bits = vshlq_u8(in_use, vreinterpretq_s8_u8(shifts));
  const uint8x16_t bytes = vqtbl4q_u8(vld1q_u8_x4(line.bytes.data()), byte_numbers);
  return vmaxvq_u8(vbicq_u8(bits, bytes)) == 0;
}

#endif

}  // namespace

void BloomAdd(BloomLine& line, uint64_t hash, uint32_t probes) {
  for (uint32_t probe = 0; probe < probes; ++probe) {
    const uint32_t bit = BloomBitOf(hash, probe);
    line.bytes[bit / 8] |= static_cast<uint8_t>(1U << (bit % 8));
  }
}

bool BloomMayContainScalar(const BloomLine& line, uint64_t hash, uint32_t probes) {
  uint32_t all_set = 1;
  for (uint32_t probe = 0; probe < probes; ++probe) {
    const uint32_t bit = BloomBitOf(hash, probe);
    all_set &= uint32_t{line.bytes[bit / 8]} >> (bit % 8);
  }
  return all_set != 0;
}

bool BloomMayContain(const BloomLine& line, uint64_t hash, uint32_t probes) {
#if defined(__x86_64__)
  return HasAvx2() ? MayContainAvx2(line, hash, probes) : BloomMayContainScalar(line, hash, probes);
#elif defined(__aarch64__)
  return MayContainNeon(line, hash, probes);  // every aarch64 processor has it
#else
  return BloomMayContainScalar(line, hash, probes);
#endif
}

double BloomFalsePositiveRate(double bits_per_key, uint32_t probes) {
  // The number of keys in a line follows a Poisson distribution.
  const double mean = kLineBits / bits_per_key;
  // This is the chance that a given bit stays clear when one key is added to its line.
  const double stays_clear = std::pow(1 - 1 / kLineBits, probes);
  const auto most_keys = static_cast<int>(mean + 8 * std::sqrt(mean) + 8);
  double share = std::exp(-mean);
  double clear = 1;
  double rate = 0;
  for (int keys = 1; keys <= most_keys; ++keys) {
    share *= mean / keys;
    clear *= stays_clear;
    rate += share * std::pow(1 - clear, probes);
  }
  return rate;
}

uint32_t BestBloomProbes(double bits_per_key) {
  uint32_t probes = 1;
  for (double rate = BloomFalsePositiveRate(bits_per_key, 1); probes < kMaxBloomProbes; ++probes) {
    const double next = BloomFalsePositiveRate(bits_per_key, probes + 1);
    if (next >= rate) break;
    rate = next;
  }
  return probes;
}

}  // namespace tamis::internal
