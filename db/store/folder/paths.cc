#include "db/store/folder/paths.h"

#include <string>
#include <system_error>
#include <vector>

#include "util/error.h"

namespace tamis::internal {

// Nothing is put into a new folder before its name is synced, so one that an earlier call made and
// did not sync is empty. The others above are synced too, but may be unreadable or on a file system
// without syncs, so a failure there does not count.
Status CreateDirectories(FileSystem& file_system, const std::filesystem::path& directory) {
  std::filesystem::path parent = directory.root_path();
  Status parent_listed;
  for (const std::filesystem::path& name : directory.relative_path()) {
    const std::filesystem::path child = parent / name;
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

Result<std::filesystem::path> AbsoluteFolder(const std::filesystem::path& path,
                                             std::string_view what) {
  if (path.empty()) return InvalidArgument("the path of the ", what, " is empty");
  if (path.native().find('\0') != std::string::npos)
    return InvalidArgument("the path of the ", what, " has a zero byte");
  std::error_code error;
  const std::filesystem::path directory = std::filesystem::absolute(path, error);
  if (error)
    return Error(StatusCode::kIoError, "cannot find the working directory: ", error.message());
  return directory.has_filename() ? directory : directory.parent_path();
}

}  // namespace tamis::internal
