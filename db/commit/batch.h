#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "db/tree/family_state.h"

namespace tamis::internal {

// One atomic write, as the commit path sees it. Its operations are encoded, and there may be none.
struct Batch {
  FamilyState& FamilyOf(uint32_t id) const {
    return **std::ranges::find(families, id, &FamilyState::id);
  }

  std::string_view operations;
  size_t count;
  std::span<FamilyState* const> families;  // every family that it names, and at least one
  std::string_view conditions = {};
};

}  // namespace tamis::internal
