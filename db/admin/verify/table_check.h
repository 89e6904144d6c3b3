#pragma once

#include <cstdint>
#include <functional>

#include "db/admin/verify/problems.h"
#include "table/table.h"

namespace tamis::internal {

// Reads every piece of the table, checks that they agree, and returns the number of rows
// that it could read. `on_chunk` is told the offset that it has reached, and says whether to go on.
uint64_t CheckTable(const Table& table, Problems& problems,
                    const std::function<bool(uint64_t)>& on_chunk);

}  // namespace tamis::internal
