// The lock file of a database, which stays empty. Processes communicate through locks on its bytes.
//
// The writer locks byte 0. A reader shares a lock on byte n for each file n that it needs. The
// writer names itself by one more lock, on byte 2^62 + (process id << 32) + token. Unlike a number
// in the file, that needs no room on the disk and cannot outlive the writer.
#pragma once

#include <memory>

#include "tamis/file_system.h"
#include "util/posix/descriptor.h"

namespace tamis::internal {

Result<std::unique_ptr<FileLock>> NewPosixLock(const Place& place);
Result<std::unique_ptr<FilePins>> NewPosixPins(const Place& place);

}  // namespace tamis::internal
