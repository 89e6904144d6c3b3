#include "filter/shape.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "util/error.h"

namespace tamis::internal {
namespace {

// The bits per key are chosen in steps of 1/16, so that the last digit of a machine's pow() does
// not affect the size. Filters that are made on different machines can then be merged.
constexpr uint32_t kStepsPerBit = 16;

double PredictedRate(const BloomShape& shape, double bits_per_key) {
  // BloomFalsePositiveRate assumes that lines with equally many keys are equally full, which makes
  // it a few percent too low.
  constexpr double kAllowance = 1.04;
  double rate = 1;
  for (uint32_t visit = 0; visit < shape.visits(); ++visit) {
    rate *= kAllowance *
            BloomFalsePositiveRate(bits_per_key / shape.visits(), shape.ProbesOfVisit(visit));
  }
  return rate;
}

// Returns the fewest bits per key, in steps, that reach `rate`. The search starts at one bit for
// each visit, because BloomFalsePositiveRate underflows near that.
uint32_t LeastSteps(const BloomShape& shape, double rate) {
  uint32_t low = shape.visits() * kStepsPerBit;
  uint32_t high = 256 * kStepsPerBit;
  while (low < high) {
    const uint32_t middle = (low + high) / 2;
    if (PredictedRate(shape, static_cast<double>(middle) / kStepsPerBit) <= rate) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace

Result<BloomShape> ShapeForRate(uint64_t keys, double rate) {
  // This is an ideal filter's hash count. With crowded lines, fewer hashes may do better.
  const uint32_t most_hashes =
      std::min(static_cast<uint32_t>(1 - std::ilogb(rate)), kMaxBloomHashes);
  BloomShape best{.capacity = keys};
  uint64_t best_steps = 0;
  uint64_t best_cost = std::numeric_limits<uint64_t>::max();
  for (BloomShape shape{.hash_count = std::max(most_hashes / 2, 1U)};
       shape.hash_count <= most_hashes; ++shape.hash_count) {
    const uint64_t steps = LeastSteps(shape, rate);
    // A second visit is a second cache miss, so to be chosen it must save a twelfth of the memory.
    const uint64_t cost = steps * (10 + shape.visits());
    if (cost >= best_cost) continue;
    best.hash_count = shape.hash_count;
    best_steps = steps;
    best_cost = cost;
  }
  const uint64_t most_keys = kMaxBloomBits * kStepsPerBit / best_steps;
  if (keys > most_keys) {
    return InvalidArgument("at a rate of ", rate, " a filter holds 1 to ", most_keys, " keys, not ",
                           keys);
  }
  constexpr uint64_t kStepsPerLine = kBloomLineBits * kStepsPerBit;
  best.line_count = static_cast<uint32_t>((keys * best_steps + kStepsPerLine - 1) / kStepsPerLine);
  return best;
}

double RateAtCapacity(const BloomShape& shape) {
  return PredictedRate(shape,
                       static_cast<double>(shape.bits()) / static_cast<double>(shape.capacity));
}

}  // namespace tamis::internal
