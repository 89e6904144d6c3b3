#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "examples/signup/registry.h"

namespace tamis::signup {

// SIGINT and SIGTERM then wait for Serve. Call it before any thread is started.
void HoldStopSignals();

// Answers HTTP requests until one of those signals comes. A `port` of 0 is any that is free.
// `listening` is told the port once requests can be made.
void Serve(Registry& registry, const std::string& host, uint16_t port,
           const std::function<void(int port)>& listening);

}  // namespace tamis::signup
