// The AVX2 probe, for callers that are built for AVX2 and must have it inline.
#pragma once

#if defined(__x86_64__)

#include <immintrin.h>

#include <cstdint>

#include "util/filter/bloom.h"

namespace tamis::internal {

// Makes `count` probes, but at most eight, starting with probe number `first` (0 or 8), and returns
// whether all their bits are set. Each lane tests one of the line's sixteen 32-bit words.
[[gnu::target("avx2")]] inline bool BloomProbeEightAvx2(const BloomLine& line, uint64_t hash,
                                                        uint32_t first, uint32_t count) {
  const auto* halves = reinterpret_cast<const __m256i*>(line.bytes.data());
  const __m256i products =
      _mm256_mullo_epi32(_mm256_set1_epi32(static_cast<int>(hash)),
                         *reinterpret_cast<const __m256i*>(kBloomMultipliers.data() + first));
  const __m256i word_numbers = _mm256_srli_epi32(products, 28);
  const __m256i words = _mm256_blendv_epi8(_mm256_permutevar8x32_epi32(halves[0], word_numbers),
                                           _mm256_permutevar8x32_epi32(halves[1], word_numbers),
                                           _mm256_srai_epi32(products, 31));
  const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  const __m256i in_use =
      _mm256_srli_epi32(_mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count)), lanes), 31);
  const __m256i bits =
      _mm256_sllv_epi32(in_use, _mm256_srli_epi32(_mm256_slli_epi32(products, 4), 27));
  return _mm256_testc_si256(words, bits) != 0;
}

}  // namespace tamis::internal

#endif
