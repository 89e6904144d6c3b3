#pragma once

#include "tamis/inspect.h"
#include "tools/common/output.h"

namespace tamis::tools {

// Prints a line for each memstore and file, then the verdict with what the lookup cost.
void PrintExplanation(const Explanation& explanation, Output& out);

// The members "steps", "files_opened", "data_reads" and "bytes_read".
void AddExplanation(const Explanation& explanation, Json& object);

}  // namespace tamis::tools
