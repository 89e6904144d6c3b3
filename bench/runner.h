#pragma once

#include <functional>
#include <memory>
#include <ostream>

#include "bench/engine.h"
#include "bench/settings.h"

namespace tamis::bench {

using EngineOpener = std::function<std::unique_ptr<Engine>(const Settings&)>;

// Runs the benchmarks in turn and prints their results. Throws WrongAnswer or Error.
void RunBenchmarks(const Settings& settings, const EngineOpener& open, std::ostream& out);

}  // namespace tamis::bench
