#pragma once

#include "tools/common/notation.h"
#include "tools/report/findings.h"
#include "tools/report/html.h"

namespace tamis::tools {

// Draws a lane for the memstore and for each run, with files placed by key range, and the way of
// the key down through them.
void DrawRuns(const FamilyFindings& findings, const Notation& notation, Html& html);

}  // namespace tamis::tools
