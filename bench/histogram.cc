// A value keeps its seven leading bits. Its bucket is those, plus 64 for each bit that it loses.
#include "bench/histogram.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>

namespace tamis::bench {
namespace {

size_t BucketOf(uint64_t value) {
  const auto lost = static_cast<size_t>(std::bit_width(value >> 7));
  return (lost * 64) + (value >> lost);
}

uint64_t LastOf(size_t bucket) {
  const size_t lost = std::max<size_t>(bucket / 64, 1) - 1;
  return ((bucket - (lost * 64) + 1) << lost) - 1;
}

}  // namespace

Histogram::Histogram() : buckets_(BucketOf(INT64_MAX) + 1) {}

void Histogram::Add(std::chrono::nanoseconds time) {
  const auto value = static_cast<uint64_t>(time.count());
  ++buckets_[BucketOf(value)];
  ++count_;
  max_ = std::max(max_, value);
}

void Histogram::Merge(const Histogram& other) {
  for (size_t i = 0; i < buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
  count_ += other.count_;
  max_ = std::max(max_, other.max_);
}

std::chrono::nanoseconds Histogram::Quantile(double share) const {
  const auto rank = static_cast<uint64_t>(std::ceil(share * static_cast<double>(count_)));
  size_t bucket = 0;
  for (uint64_t seen = buckets_[0]; seen < rank;) seen += buckets_[++bucket];
  return std::chrono::nanoseconds(std::min(LastOf(bucket), max_));
}

}  // namespace tamis::bench
