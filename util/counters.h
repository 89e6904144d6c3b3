#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "tamis/statistics.h"
#include "util/per_thread.h"

namespace tamis::internal {

// Metrics that one thread at a time adds to and any thread reads. Every access is relaxed, because
// a count guards no other memory. With only one writer, it needs no atomic addition.
class Counters {
 public:
  void Add(Metric metric, uint64_t amount = 1) {
    values_[static_cast<size_t>(metric)].store(Get(metric) + amount, std::memory_order_relaxed);
  }
  uint64_t Get(Metric metric) const {
    return values_[static_cast<size_t>(metric)].load(std::memory_order_relaxed);
  }
  Statistics Copy() const;

 private:
  std::array<std::atomic<uint64_t>, kMetricCount> values_{};
};

Statistics Sum(const PerThread<Counters>& counters);

}  // namespace tamis::internal
