#pragma once

#include "tools/common/notation.h"
#include "tools/profile/profile.h"
#include "tools/report/html.h"

namespace tamis::tools {

// A rectangle for each innermost prefix, whose area is its share of the bytes. Those with the same
// outermost prefix lie together and have one colour.
void DrawTreemap(const Profile& profile, const Notation& notation, Html& html);

}  // namespace tamis::tools
