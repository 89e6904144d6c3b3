// The lock file of a database. The writer locks byte 0, and a reader shares a lock on byte n for
// each file n that it needs.
#pragma once

#include <filesystem>
#include <memory>

#include "tamis/file_system.h"

namespace tamis::internal {

Result<std::unique_ptr<FileLock>> NewPosixLock(const std::filesystem::path& path);
Result<std::unique_ptr<FilePins>> NewPosixPins(const std::filesystem::path& path);

}  // namespace tamis::internal
