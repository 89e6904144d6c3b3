// A Bloom filter in which all the bits of a key lie in one 64-byte line, so a probe costs one cache
// miss. The high half of the key's hash picks the line. Probe i tests the bit whose number is the
// top nine bits of (the low half * kBloomMultipliers[i]), in 32-bit arithmetic. Bit n of a line is
// bit n % 8 of byte n / 8. This is a file format: the scalar, AVX2 and NEON code must all give the
// same answers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tamis::internal {

struct alignas(64) BloomLine {
  std::array<uint8_t, 64> bytes{};
};

inline constexpr uint32_t kMaxBloomProbes = 16;

// The first 32 bits of the fractions of the square roots of the first primes, made odd.
alignas(32) inline constexpr std::array<uint32_t, kMaxBloomProbes> kBloomMultipliers = {
    0x6A09E667, 0xBB67AE85, 0x3C6EF373, 0xA54FF53B, 0x510E527F, 0x9B05688D, 0x1F83D9AB, 0x5BE0CD19,
    0xCBBB9D5D, 0x629A292B, 0x9159015B, 0x152FECD9, 0x67332667, 0x8EB44A87, 0xDB0C2E0D, 0x47B5481D};

// `line_count` must be below 2^32.
inline size_t BloomLineOf(uint64_t hash, size_t line_count) {
  return ((hash >> 32) * line_count) >> 32;
}

inline uint32_t BloomBitOf(uint64_t hash, uint32_t probe) {
  return (static_cast<uint32_t>(hash) * kBloomMultipliers[probe]) >> 23;
}

void BloomAdd(BloomLine& line, uint64_t hash, uint32_t probes);

// The first uses AVX2 or NEON where the processor has it; the second never does.
bool BloomMayContain(const BloomLine& line, uint64_t hash, uint32_t probes);
bool BloomMayContainScalar(const BloomLine& line, uint64_t hash, uint32_t probes);

// Returns the expected false-positive rate, allowing for the uneven load of the lines.
double BloomFalsePositiveRate(double bits_per_key, uint32_t probes);
// Returns the number of probes that minimizes that rate.
uint32_t BestBloomProbes(double bits_per_key);

}  // namespace tamis::internal
