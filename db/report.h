// What a database says about itself.
#pragma once

#include <vector>

#include "db/context.h"
#include "db/version/catalog.h"
#include "db/version/family_state.h"
#include "tamis/inspect.h"
#include "tamis/statistics.h"

namespace tamis::internal {

std::vector<FileInfo> DescribeFiles(const View& view);
Statistics StatisticsOf(FamilyState& family);
Statistics StatisticsOf(const Context& context, const Catalog& catalog);

}  // namespace tamis::internal
