#pragma once

#include <string>

#include "tools/common/output.h"
#include "tools/common/program.h"
#include "tools/rows/input_options.h"

namespace tamis::tools {

// What --dry-run does: reads the whole file, and prints its first rows and their number.
Exit PreviewRows(const std::string& path, const InputOptions& options, bool json, Output& out);

}  // namespace tamis::tools
