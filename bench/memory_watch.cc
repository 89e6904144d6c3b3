#include "bench/memory_watch.h"

#include <chrono>
#include <fstream>
#include <string>

#include "bench/errors.h"

namespace tamis::bench {

MemoryWatch::MemoryWatch() {
  Sample();
  if (samples_ == 0) throw Error("--peak_memory=1 needs RssAnon in /proc/self/status");
  sampler_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      Sample();
    }
  });
}

uint64_t MemoryWatch::TakePeak() {
  Sample();
  return peak_.exchange(0);
}

void MemoryWatch::Sample() {
  std::ifstream in("/proc/self/status");
  std::string word;
  while (word != "RssAnon:" && in >> word) continue;
  uint64_t kibibytes = 0;
  if (!(in >> kibibytes)) return;

  const uint64_t bytes = kibibytes << 10;
  uint64_t peak = peak_;
  while (peak < bytes && !peak_.compare_exchange_weak(peak, bytes)) continue;
  ++samples_;
}

}  // namespace tamis::bench
