#include "db/folder.h"

#include <algorithm>
#include <string>
#include <utility>

#include "util/error.h"

namespace tamis::internal {
namespace {

namespace fs = std::filesystem;

// Syncs every folder above, since an earlier open may have made one and died. Those further up may
// be unreadable, or on a file system without syncs, so a failure there counts only beside a new
// one.
Status CreateDirectories(FileSystem& file_system, const fs::path& directory) {
  fs::path parent = directory.root_path();
  for (const fs::path& name : directory.relative_path()) {
    const bool missing =
        file_system.ListDirectory(parent / name).status().code() == StatusCode::kNotFound;
    if (missing) TAMIS_RETURN_IF_ERROR(file_system.CreateDirectory(parent / name));
    Status synced = file_system.SyncDirectory(parent);
    if (!synced.ok() &&
        (missing || (parent / name == directory && file_system.ListDirectory(parent).ok())))
      return synced;
    parent /= name;
  }
  return {};
}

Result<Folder> LookInside(FileSystem& file_system, const fs::path& directory, bool create) {
  Result<std::vector<std::string>> listed = file_system.ListDirectory(directory);
  if (!listed.ok() && listed.status().code() != StatusCode::kNotFound) return listed.status();
  std::vector<std::string> names = listed.ok() ? std::move(*listed) : std::vector<std::string>();
  std::ranges::sort(names);

  Folder folder;
  for (const std::string& name : names) {
    if (const std::optional<NumberedFile> file = ParseFileName(name)) folder.files.push_back(*file);
    folder.has_manifest |= name == kManifestName;
  }
  if (folder.has_manifest) return folder;
  if (std::ranges::binary_search(names, "CURRENT")) {
    return InvalidArgument(directory,
                           " holds a LevelDB or RocksDB database, which Tamis cannot open");
  }
  if (!folder.files.empty()) {
    return Error(StatusCode::kCorruption, directory / kManifestName,
                 " is missing, but the folder has logs or tables");
  }
  if (!create) return Error(StatusCode::kNotFound, "there is no database at ", directory);
  return folder;
}

}  // namespace

Result<Folder> LockFolder(FileSystem& file_system, const fs::path& directory, bool create) {
  // Once before the lock, which is a file and would be a change; and again under it.
  TAMIS_ASSIGN_OR_RETURN(const Folder before, LookInside(file_system, directory, create));
  if (!before.has_manifest) TAMIS_RETURN_IF_ERROR(CreateDirectories(file_system, directory));
  TAMIS_ASSIGN_OR_RETURN(auto lock, file_system.LockFile(directory / kLockName));
  TAMIS_ASSIGN_OR_RETURN(Folder folder, LookInside(file_system, directory, create));
  folder.lock = std::move(lock);
  return folder;
}

}  // namespace tamis::internal
