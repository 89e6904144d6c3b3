#pragma once

#include <ostream>
#include <span>
#include <string>

#include "bench/runner.h"

namespace tamis::bench {

// The whole of db_bench. Gives its exit status: 0, 1 for a wrong answer, or 2 for any other
// failure. `open` opens the engine that the settings name.
int RunCommand(std::span<const std::string> arguments, const EngineOpener& open, std::ostream& out,
               std::ostream& err);

}  // namespace tamis::bench
