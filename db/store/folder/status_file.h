// The bytes of the writer's status file.
//
//   magic | u32 version | u32 checksum of the rest, seeded with the version | section ...
//
// It names its metrics, so that a reader of another release takes those that it knows.
#pragma once

#include <string>
#include <string_view>

#include "tamis/inspect_file.h"

namespace tamis::internal {

inline constexpr std::string_view kStatusMagic = "TamisSta";

// `status` has at most WriterStatus::kMostFamilies families. `holder` is that of the writer's lock.
std::string EncodeWriterStatus(const WriterStatus& status, LockHolder holder);
// `path` is the file, or the folder that it is in.
Result<WriterStatus> ReadStatusFile(FileSystem& file_system, const std::filesystem::path& path);
// Returns who has the writer's lock of a folder, if anyone has.
Result<std::optional<LockHolder>> FindLockHolder(FileSystem& file_system,
                                                 const std::filesystem::path& directory);

}  // namespace tamis::internal
