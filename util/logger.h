#pragma once

#include <utility>

#include "tamis/options.h"
#include "util/error.h"

namespace tamis::internal {

// Passes messages to the program's Options::logger, if it has set one. The parts of a message are
// joined as by Concat. Any thread may call, but not while it holds a ForkSafeMutex.
class Logger {
 public:
  Logger() = default;
  explicit Logger(decltype(Options::logger) sink) : sink_(std::move(sink)) {}

  template <class... Parts>
  void Log(LogLevel level, const Parts&... parts) const {
    if (sink_) sink_(level, Concat(parts...));
  }

 private:
  decltype(Options::logger) sink_;
};

}  // namespace tamis::internal
