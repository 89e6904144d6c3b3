#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "db/store/file_names.h"
#include "db/store/own_folder.h"
#include "tamis/file_system.h"
#include "tamis/status.h"

namespace tamis::internal {

// What a database's folder holds.
struct Folder {
  bool has_manifest = false;  // if not, there are no files either, and the database is new
  std::vector<NumberedFile> files;
};

// With `create`, makes the folder and its parents if need be. A folder that holds no database, or
// what is left of one, is refused without a change.
Status LockFolder(OwnFolder& folder, const std::filesystem::path& directory, bool create);
// It refuses the same folders.
Result<Folder> LookInside(FileSystem& file_system, const std::filesystem::path& directory,
                          bool create);

// Succeeds if there is a manifest, and otherwise says what is there instead.
Status CheckHoldsDatabase(FileSystem& file_system, const std::filesystem::path& directory);
Result<std::vector<NumberedFile>> ListNumberedFiles(FileSystem& file_system,
                                                    const std::filesystem::path& directory);

// With its parents, and safe from power loss.
Status CreateDirectories(FileSystem& file_system, const std::filesystem::path& directory);

// Absolute, so that the program may change its working directory. `what` is "database" or the like.
Result<std::filesystem::path> AbsoluteFolder(const std::filesystem::path& path,
                                             std::string_view what);

}  // namespace tamis::internal
