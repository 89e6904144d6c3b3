#pragma once

#include "tamis/require_cxx20.h"

#include <chrono>
#include <memory>

namespace tamis {

// The source of the times that the engine stores and measures. The engine's background timers do
// not use it, and keep real time. Replace it through Options::clock. Any thread may call it.
class Clock {
 public:
  // Returns a Clock that reads the system's clocks.
  static std::shared_ptr<Clock> Default();

  virtual ~Clock() = default;

  // Returns calendar time, which the engine uses for the times that it stores.
  virtual std::chrono::system_clock::time_point Now() = 0;
  // Returns a time that never jumps, which the engine uses to measure durations.
  virtual std::chrono::steady_clock::time_point SteadyNow() {
    return std::chrono::steady_clock::now();
  }
};

}  // namespace tamis
