// Stored writes, and the history of a key.
#pragma once

#include <span>
#include <string>

#include "tamis/inspect.h"
#include "tools/common/grid.h"
#include "tools/common/json.h"
#include "tools/common/notation.h"

namespace tamis::tools {

// Its sequence, family id, kind and then its key, value and expiry or its bounds; escaped, and with
// tabs between.
std::string WriteToLine(const StoredWrite& write, const Notation& notation);
void SetWrite(Json& object, const StoredWrite& write, const Notation& notation);

// The first version is marked as the winner.
Grid HistoryOf(std::span<const KeyVersion> history, const Notation& notation);
Json HistoryToJson(std::span<const KeyVersion> history, const Notation& notation);

}  // namespace tamis::tools
