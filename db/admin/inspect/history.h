#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "db/tree/family_state.h"
#include "db/tree/timeline.h"
#include "tamis/inspect.h"
#include "tamis/status.h"

namespace tamis::internal {

// This is Family::GetHistory.
Result<std::vector<KeyVersion>> HistoryOf(Timeline& timeline, FamilyState& family,
                                          std::string_view key, std::optional<Sequence> snapshot,
                                          bool fill_cache);

}  // namespace tamis::internal
