#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace tamis::bench {

// Samples the resident anonymous memory of this process about once a millisecond. The kernel's own
// high-water mark would include mapped files.
class MemoryWatch {
 public:
  // Throws Error if the kernel does not report it.
  MemoryWatch();

  // The most bytes seen since the last call, or the start.
  uint64_t TakePeak();
  uint64_t samples() const { return samples_; }

 private:
  void Sample();

  std::atomic<uint64_t> peak_ = 0;
  std::atomic<uint64_t> samples_ = 0;
  std::jthread sampler_;
};

}  // namespace tamis::bench
