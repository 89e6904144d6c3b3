#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "bench/engine.h"
#include "bench/settings.h"

namespace tamis::bench {

// What each counter must hold. It is to the benchmarks on counters what the Model is to the others.
// Additions commute, so the outcome does not depend on how the threads interleave.
class Ledger {
 public:
  // Neighbours start apart, so that one cannot answer for another.
  static int64_t StartOf(uint32_t number) { return 1'000'000 + int64_t{number % 2039}; }

  // `settings` must outlive it.
  explicit Ledger(const Settings& settings);

  void Increment(uint32_t number) { sums_ += static_cast<uint64_t>(++counters_[number]); }
  void Transfer(uint32_t from, uint32_t to, int64_t amount) {
    counters_[from] -= amount;
    counters_[to] += amount;
  }

  // Puts every counter.
  void Store(Client& client) const;
  // Throws WrongAnswer unless the database holds exactly these counters. `sums` is the total of
  // what the increments returned, if they returned anything.
  void Check(Client& client, std::optional<uint64_t> sums) const;

 private:
  const Settings& settings_;
  std::vector<int64_t> counters_;
  // Each increment adds 1, so a counter's increments return the same sums in whatever order they
  // run. This is the total of those sums, modulo 2^64.
  uint64_t sums_ = 0;
};

}  // namespace tamis::bench
