#pragma once

#include <memory>

#include "tamis/inspect_file.h"

namespace tamis::internal {

inline std::shared_ptr<FileSystem> FileSystemOf(const InspectOptions& options) {
  return options.file_system != nullptr ? options.file_system : FileSystem::Default();
}

}  // namespace tamis::internal
