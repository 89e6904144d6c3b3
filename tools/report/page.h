#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tools/common/notation.h"
#include "tools/inspect/writer.h"
#include "tools/report/findings.h"

namespace tamis::tools {

// A whole HTML document, which has no script and fetches nothing.
std::string RenderPage(std::string_view database, std::span<const FamilyFindings> families,
                       const WriterView& writer, const Notation& notation);

}  // namespace tamis::tools
