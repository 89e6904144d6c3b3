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

// Of at most WriterStatus::kMostFamilies families. `holder` is that of the writer's lock.
std::string EncodeWriterStatus(const WriterStatus& status, LockHolder holder);

}  // namespace tamis::internal
