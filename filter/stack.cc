#include "filter/stack.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tamis::internal {

double BloomStack::RateOfStage(double rate, size_t index) {
  constexpr double kTightening = 0.85;
  return rate * (1 - kTightening) * std::pow(kTightening, static_cast<double>(index));
}

BloomStack::BloomStack(bool grows, double rate, std::vector<std::unique_ptr<BloomStage>> stages)
    : grows_(grows), rate_(rate), size_(stages.size()) {
  for (size_t index = 0; index < stages.size(); ++index) {
    stages_[index] = stages[index].get();
    owned_[index] = std::move(stages[index]);
  }
}

bool BloomStack::Add(uint64_t hash) {
  if (MayContain(hash)) return false;
  if (grows_) {
    const size_t count = size();
    BloomStage& last = stage(count - 1);
    if (last.added() >= last.shape().capacity) Grow(count);
  }
  BloomStage& last = stage(size() - 1);
  last.Add(hash);
  if (grows_) ++last.added();
  return true;
}

// The search starts from the last stage, because the later stages hold the most keys.
bool BloomStack::AnyMayContain(uint64_t hash) const {
  for (size_t index = size(); index-- > 0;) {
    if (stage(index).MayContain(hash)) return true;
  }
  return false;
}

bool BloomStack::AnyMayContain(std::string_view key) const { return AnyMayContain(HashKey(key)); }

// If no stage can be added, the last one keeps taking keys, and in time Info reports "overfull".
void BloomStack::Grow(size_t full_size) {
  if (full_size == kMaxStages) return;
  const BloomStage& full = stage(full_size - 1);
  // If the stage is further past its capacity than racing threads can explain, an earlier attempt
  // to grow has failed. Then retry only seldom.
  constexpr uint64_t kRetryInterval = 4096;
  const uint64_t excess = full.added() - full.shape().capacity;
  if (excess > kRetryInterval && excess % kRetryInterval != 0) return;

  const Result<BloomShape> shape =
      ShapeForRate(2 * full.shape().capacity, RateOfStage(rate_, full_size));
  if (!shape.ok()) return;
  Result<std::unique_ptr<BloomStage>> next = BloomStage::Create(*shape);
  if (!next.ok()) return;
  BloomStage* none = nullptr;
  if (stages_[full_size].compare_exchange_strong(none, next->get())) {
    owned_[full_size] = std::move(*next);
  }
  size_.compare_exchange_strong(full_size, full_size + 1);
}

BloomFilterInfo BloomStack::Info() const {
  BloomFilterInfo info{.grows = grows_, .target_rate = rate_};
  uint64_t set_bits = 0;
  double keys = 0;
  for (size_t index = 0, count = size(); index < count; ++index) {
    const BloomShape& shape = stage(index).shape();
    const BloomStage::Census census = stage(index).TakeCensus();
    info.bits += shape.bits();
    info.hash_count = shape.hash_count;
    info.capacity += shape.capacity;
    set_bits += census.set_bits;
    // A key that was a false positive in an earlier stage was never added to this one.
    keys += census.keys / std::max(1 - info.false_positive_rate, 0.01);
    info.false_positive_rate += (1 - info.false_positive_rate) * census.false_positive_rate;
  }
  info.estimated_keys = static_cast<uint64_t>(std::llround(keys));
  info.fill = static_cast<double>(set_bits) / static_cast<double>(info.bits);
  // The margin is for the error of the estimate.
  const auto capacity = static_cast<double>(info.capacity);
  info.overfull = info.false_positive_rate > rate_ &&
                  (keys > 1.01 * capacity + 3 * std::sqrt(capacity) || set_bits == info.bits);
  return info;
}

}  // namespace tamis::internal
