// The *nameplate* is a file that keeps LevelDB and RocksDB out of a database's folder.
//
// They take a folder without a file named CURRENT for a new database of theirs, and delete the
// tables and logs in it. They refuse a folder whose CURRENT does not end in a newline. So ours has
// that name, and no newline. Theirs holds the name of their manifest.
#pragma once

#include <cstdint>
#include <filesystem>

#include "tamis/file_system.h"
#include "tamis/status.h"

namespace tamis::internal {

enum class Nameplate : uint8_t { kMissing, kOurs, kTheirs, kUnknown };

Result<Nameplate> ReadNameplate(FileSystem& file_system, const std::filesystem::path& directory);

// The folder must be locked, and have no nameplate. The file appears whole or not at all, and
// survives power loss once the directory has been synced.
Status WriteNameplate(FileSystem& file_system, const std::filesystem::path& directory);

}  // namespace tamis::internal
