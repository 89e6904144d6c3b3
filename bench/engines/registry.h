// The engines by name.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bench/engine.h"
#include "bench/settings.h"

namespace tamis::bench {

// Those in this build.
std::vector<std::string> BuiltEngines();

// Throws Error if the engine is not in this build, or would ignore or clamp one of the settings.
void CheckEngine(const Settings& settings);

std::unique_ptr<Engine> OpenEngine(const Settings& settings);

}  // namespace tamis::bench
