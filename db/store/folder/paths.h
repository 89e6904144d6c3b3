#pragma once

#include <filesystem>
#include <string_view>

#include "tamis/file_system.h"
#include "tamis/status.h"

namespace tamis::internal {

// Creates a directory and its parents, so that they survive power loss.
Status CreateDirectories(FileSystem& file_system, const std::filesystem::path& directory);

// Checks a path that the caller gave, and makes it absolute so that the program may later change
// its working directory. `what` goes into errors, and is "database" or the like.
Result<std::filesystem::path> AbsoluteFolder(const std::filesystem::path& path,
                                             std::string_view what);

}  // namespace tamis::internal
