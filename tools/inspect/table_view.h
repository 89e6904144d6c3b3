// How `inspect` shows a table. With `layout`, every block and page is listed.
#pragma once

#include "tamis/inspect_file.h"
#include "tools/common/json.h"
#include "tools/common/notation.h"
#include "tools/common/output.h"

namespace tamis::tools {

void PrintTable(const TableReport& table, bool layout, const Notation& notation, Output& out);
Json TableToJson(const TableReport& table, bool layout, const Notation& notation);

}  // namespace tamis::tools
