#pragma once

#include "tamis/require_cxx20.h"

#include <chrono>
#include <memory>

namespace tamis {

// The time that the engine stores and measures; its background timers keep real time. Replace it
// through Options::clock. Any thread may call it.
class Clock {
 public:
  // The system's clocks.
  static std::shared_ptr<Clock> Default();

  virtual ~Clock() = default;

  // Calendar time, for what is stored.
  virtual std::chrono::system_clock::time_point Now() = 0;
  // Time that never steps, for what is measured.
  virtual std::chrono::steady_clock::time_point SteadyNow() {
    return std::chrono::steady_clock::now();
  }
};

}  // namespace tamis
