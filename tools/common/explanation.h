#pragma once

#include "tamis/inspect.h"
#include "tools/common/output.h"

namespace tamis::tools {

// Prints a line for each memstore and file, then the verdict with what the lookup cost.
void PrintExplanation(const Explanation& explanation, Output& out);

}  // namespace tamis::tools
