#pragma once

#include <atomic>
#include <chrono>

#include "tamis/clock.h"

namespace tamis::test {

// Stands still until it is moved, either way.
class ManualClock final : public Clock {
 public:
  void Move(std::chrono::milliseconds step) {
    millis_ += step.count();
    if (step.count() > 0) steady_millis_ += step.count();
  }
  std::chrono::milliseconds elapsed() const { return std::chrono::milliseconds(millis_.load()); }

  std::chrono::system_clock::time_point Now() override {
    return std::chrono::sys_days(std::chrono::year{2031} / 1 / 1) + elapsed();
  }

  std::chrono::steady_clock::time_point SteadyNow() override {
    return std::chrono::steady_clock::time_point(std::chrono::milliseconds(steady_millis_.load()));
  }

 private:
  std::atomic<std::chrono::milliseconds::rep> steady_millis_ = 0;
  std::atomic<std::chrono::milliseconds::rep> millis_ = 0;
};

}  // namespace tamis::test
