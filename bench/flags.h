#pragma once

#include <optional>
#include <ostream>
#include <span>
#include <string>

#include "bench/settings.h"

namespace tamis::bench {

// `arguments` lack the program's name. Throws Error for a bad one. For --help, prints it on `out`
// and gives nothing.
std::optional<Settings> ParseFlags(std::span<const std::string> arguments, std::ostream& out);

}  // namespace tamis::bench
