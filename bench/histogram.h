#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace tamis::bench {

// Durations, in buckets that are at most 1/64 as wide as their values.
class Histogram {
 public:
  Histogram();

  void Add(std::chrono::nanoseconds time);
  void Merge(const Histogram& other);

  uint64_t count() const { return count_; }
  // The least time that this share of the samples does not exceed, rounded up to its bucket's end.
  // A share of 1 gives the exact maximum.
  std::chrono::nanoseconds Quantile(double share) const;

 private:
  std::vector<uint64_t> buckets_;
  uint64_t count_ = 0;
  uint64_t max_ = 0;
};

}  // namespace tamis::bench
