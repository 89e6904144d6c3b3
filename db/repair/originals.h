#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "db/context.h"
#include "tamis/repair.h"

namespace tamis::internal {

// Makes a new folder in the database's, which holds the files of those names that exist, and the
// report: a repair that is cut short just after it took effect has no other way to give it. It
// survives power loss.
Result<std::filesystem::path> KeepOriginals(Context& context, const std::vector<std::string>& names,
                                            const RepairReport& report);

}  // namespace tamis::internal
