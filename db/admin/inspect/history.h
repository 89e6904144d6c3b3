#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "db/engine/context.h"
#include "db/tree/family_state.h"
#include "tamis/inspect.h"
#include "tamis/status.h"

namespace tamis::internal {

// Family::GetHistory.
Result<std::vector<KeyVersion>> HistoryOf(Context& context, FamilyState& family,
                                          std::string_view key, std::optional<Sequence> snapshot,
                                          bool fill_cache);

}  // namespace tamis::internal
