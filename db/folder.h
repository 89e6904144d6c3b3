#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "db/file_names.h"
#include "tamis/file_system.h"
#include "tamis/status.h"

namespace tamis::internal {

// A database's folder, as it was found under its lock.
struct Folder {
  std::unique_ptr<FileLock> lock;
  bool has_manifest = false;  // if not, there are no files either, and the database is new
  std::vector<NumberedFile> files;
};

// With `create`, makes the folder and its parents if need be. A folder that holds no database, or
// what is left of one, is refused without a change.
Result<Folder> LockFolder(FileSystem& file_system, const std::filesystem::path& directory,
                          bool create);

}  // namespace tamis::internal
