#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "db/store/folder/folder_store.h"
#include "tamis/repair.h"

namespace tamis::internal {

inline constexpr std::string_view kReportName = "REPORT.txt";

// Returns the path of a folder inside the database's that does not exist, and is numbered above all
// earlier ones.
Result<std::filesystem::path> NextOriginalsFolder(FolderStore& store);

// Makes the folder `report.originals`, with the files of those names that exist, and the report: a
// repair that is cut short just after it took effect has no other way to give it. It survives power
// loss.
Status KeepOriginals(FolderStore& store, const std::vector<std::string>& names,
                     const RepairReport& report);

}  // namespace tamis::internal
