#pragma once

#include <memory>

#include "tamis/file_system.h"
#include "util/posix/descriptor.h"

namespace tamis::internal {

// Appends to an empty file that is open for reading and writing.
std::unique_ptr<WritableFile> NewPosixWritableFile(Descriptor descriptor, WriteMode mode);

}  // namespace tamis::internal
