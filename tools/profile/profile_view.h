// A profile as text and as JSON.
#pragma once

#include <cstdint>

#include "tools/common/json.h"
#include "tools/common/notation.h"
#include "tools/common/output.h"
#include "tools/profile/profile.h"

namespace tamis::tools {

// Drops the prefixes that lie more than `depth` levels beneath this one.
void Prune(Prefix& prefix, uint64_t depth);

void PrintProfile(const Profile& profile, const Notation& notation, Output& out);
Json ProfileToJson(const Profile& profile, const Notation& notation);

}  // namespace tamis::tools
