// A fuzz target is a file NAME_target.cc that defines these two functions. It becomes a libFuzzer
// program in the `fuzz` preset, and a short seeded test in every build.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tamis/status.h"

namespace tamis::fuzz {

// Sound inputs, made by the library's own writers. Run must accept each.
std::vector<std::string> Seeds();

// Makes the checksums of `input` valid, reads it, and returns the reader's first error. A broken
// promise is thrown.
Status Run(std::string_view input);

}  // namespace tamis::fuzz
