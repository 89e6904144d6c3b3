#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "db/tree/family_state.h"

namespace tamis::internal {

// Encoded operations, which may be none.
struct Batch {
  FamilyState& FamilyOf(uint32_t id) const {
    return **std::ranges::find(families, id, &FamilyState::id);
  }

  std::string_view operations;
  size_t count;
  std::span<FamilyState* const> families;  // all that it names, and at least one
  std::string_view conditions = {};
};

}  // namespace tamis::internal
