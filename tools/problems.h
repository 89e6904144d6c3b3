// How `verify` and `repair` show what is wrong with a database.
#pragma once

#include <span>

#include "tamis/verify.h"
#include "tools/common/json.h"
#include "tools/common/output.h"

namespace tamis::tools {

// A line for each.
void PrintProblems(std::span<const Problem> problems, Output& out);
Json ProblemsToJson(std::span<const Problem> problems);

}  // namespace tamis::tools
