// A standalone filter is a stack of stages, each a Bloom filter of fixed size. A filter that does
// not grow has a single stage. One that grows adds keys to its last stage, and looks for a key in
// all of them. The stages' false-positive rates form a geometric series whose sum is the filter's
// rate (Almeida et al., Scalable Bloom Filters, 2007).
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "filter/stage.h"
#include "tamis/bloom_filter.h"

namespace tamis::internal {

class BloomStack {
 public:
  static constexpr size_t kMaxStages = 40;  // doubling reaches kMaxBloomBits sooner

  // Returns the false-positive rate allowed to stage `index`, from 0, of a filter that grows.
  static double RateOfStage(double rate, size_t index);

  // Takes 1 to kMaxStages stages, and exactly one unless the filter `grows`.
  BloomStack(bool grows, double rate, std::vector<std::unique_ptr<BloomStage>> stages);

  bool grows() const { return grows_; }
  double rate() const { return rate_; }
  bool lowercase() const { return lowercase_; }
  void set_lowercase(bool lowercase) { lowercase_ = lowercase; }
  size_t size() const { return size_; }
  BloomStage& stage(size_t index) const { return *stages_[index]; }

  bool Add(uint64_t hash);
  bool MayContain(uint64_t hash) const {
    return grows_ ? AnyMayContain(hash) : stage(0).MayContain(hash);
  }
  bool MayContain(std::string_view key) const {
    return grows_ ? AnyMayContain(key) : stage(0).HashAndProbe(key);
  }
  void Prefetch(uint64_t hash) const {
    for (size_t index = size(); index-- > 0;) stage(index).Prefetch(hash);
  }

  BloomFilterInfo Info() const;

 private:
  bool AnyMayContain(uint64_t hash) const;
  [[gnu::noinline]] bool AnyMayContain(std::string_view key) const;
  void Grow(size_t full_size);

  const bool grows_;
  const double rate_;
  // Threads race to fill the next slot, and the winner's stage passes to `owned_`. None waits for
  // another, or a stalled thread would leave the rest to overfill the last stage.
  std::atomic<size_t> size_;
  std::array<std::atomic<BloomStage*>, kMaxStages> stages_{};
  std::array<std::unique_ptr<BloomStage>, kMaxStages> owned_;
  std::atomic<bool> lowercase_ = false;
};

}  // namespace tamis::internal
