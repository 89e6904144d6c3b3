#include "db/store/folder.h"

#include <algorithm>
#include <string>
#include <utility>

#include "db/store/nameplate.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

namespace fs = std::filesystem;

std::vector<NumberedFile> NumberedAmong(const std::vector<std::string>& names) {
  std::vector<NumberedFile> files;
  for (const std::string& name : names) {
    if (const std::optional<NumberedFile> file = ParseFileName(name)) files.push_back(*file);
  }
  return files;
}

}  // namespace

Result<Folder> LookInside(FileSystem& file_system, const fs::path& directory, bool create) {
  Result<std::vector<std::string>> listed = file_system.ListDirectory(directory);
  if (!listed.ok() && listed.status().code() != StatusCode::kNotFound) return listed.status();
  std::vector<std::string> names = listed.ok() ? std::move(*listed) : std::vector<std::string>();
  std::ranges::sort(names);

  Folder folder{std::ranges::binary_search(names, kManifestName), NumberedAmong(names)};
  if (folder.has_manifest) return folder;
  if (std::ranges::binary_search(names, kNameplateName)) {
    TAMIS_ASSIGN_OR_RETURN(const Nameplate nameplate, ReadNameplate(file_system, directory));
    if (nameplate != Nameplate::kOurs)
      return InvalidArgument(directory,
                             " holds a LevelDB or RocksDB database, which Tamis cannot open");
  }
  if (!folder.files.empty()) {
    return Corruption(directory / kManifestName, 0,
                      "the file is missing, but the folder has logs or tables");
  }
  if (!create) return Error(StatusCode::kNotFound, "there is no database at ", directory);
  return folder;
}

// Nothing is put into a new folder before its name is synced, so one that an earlier call made and
// did not sync is empty. The others above are synced too, but may be unreadable or on a file system
// without syncs, so a failure there does not count.
Status CreateDirectories(FileSystem& file_system, const fs::path& directory) {
  fs::path parent = directory.root_path();
  Status parent_listed;
  for (const fs::path& name : directory.relative_path()) {
    const fs::path child = parent / name;
    const Result<std::vector<std::string>> listed = file_system.ListDirectory(child);
    const bool missing = listed.status().code() == StatusCode::kNotFound;
    if (missing) {
      TAMIS_RETURN_IF_ERROR(parent_listed);
      TAMIS_RETURN_IF_ERROR(file_system.CreateDirectory(child));
    }
    Status synced = file_system.SyncDirectory(parent);
    if (!synced.ok() && (missing || child == directory || (listed.ok() && listed->empty())))
      return parent_listed.ok() ? synced : parent_listed;
    parent = child;
    parent_listed = missing ? Status() : listed.status();
  }
  return parent_listed;
}

// It looks before it locks, because the lock is a file and would be a change.
Status LockFolder(OwnFolder& folder, const fs::path& directory, bool create) {
  TAMIS_ASSIGN_OR_RETURN(const Folder found, LookInside(folder, directory, create));
  if (!found.has_manifest) TAMIS_RETURN_IF_ERROR(CreateDirectories(folder, directory));
  return folder.Lock();
}

Status CheckHoldsDatabase(FileSystem& file_system, const fs::path& directory) {
  return LookInside(file_system, directory, /*create=*/false).status();
}

Result<std::vector<NumberedFile>> ListNumberedFiles(FileSystem& file_system,
                                                    const fs::path& directory) {
  TAMIS_ASSIGN_OR_RETURN(const std::vector<std::string> names,
                         file_system.ListDirectory(directory));
  return NumberedAmong(names);
}

Result<fs::path> AbsoluteFolder(const fs::path& path, std::string_view what) {
  if (path.empty()) return InvalidArgument("the path of the ", what, " is empty");
  if (path.native().find('\0') != std::string::npos)
    return InvalidArgument("the path of the ", what, " has a zero byte");
  std::error_code error;
  const fs::path directory = fs::absolute(path, error);
  if (error)
    return Error(StatusCode::kIoError, "cannot find the working directory: ", error.message());
  return directory.has_filename() ? directory : directory.parent_path();
}

}  // namespace tamis::internal
