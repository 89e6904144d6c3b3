#include "bench/folder.h"

#include <fmt/format.h>

#include <regex>
#include <system_error>
#include <vector>

#include "bench/errors.h"

namespace tamis::bench {
namespace {

namespace fs = std::filesystem;

bool IsDatabaseFile(const fs::directory_entry& entry) {
  static const std::regex names(
      R"(LOCK|MANIFEST(\.tmp)?|\d{6,}\.(log|sst))"                // Tamis
      R"(|CURRENT|LOG(\.old)?|MANIFEST-\d+|\d{6,}\.(ldb|dbtmp))"  // and LevelDB
      R"(|IDENTITY|LOG\.old\.\d+|OPTIONS-\d+(\.dbtmp)?)");        // and RocksDB
  return fs::is_regular_file(entry.symlink_status()) &&
         std::regex_match(entry.path().filename().string(), names);
}

}  // namespace

fs::path ModelFile(const fs::path& folder) { return folder / "DB_BENCH"; }

void EmptyFolder(const fs::path& folder) {
  fs::create_directories(folder);
  // Every engine leaves a lock file. Without one, a name such as 20240131.log is someone else's.
  const fs::path lock = folder / "LOCK";
  const bool is_database = fs::exists(lock);

  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!is_database || !(IsDatabaseFile(entry) || entry.path() == ModelFile(folder))) {
      throw Error(fmt::format("will not empty {}: {} is not part of a database", folder.string(),
                              entry.path().filename().string()));
    }
    if (entry.path() != lock) files.push_back(entry.path());
  }
  // In this order, an interrupted removal leaves a folder that can be emptied but not reused.
  fs::remove(ModelFile(folder));
  for (const fs::path& file : files) fs::remove(file);
  fs::remove(lock);
}

DiskUse MeasureFolder(const fs::path& folder) {
  DiskUse use;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code gone;  // the engine may be deleting obsolete files
    const uint64_t bytes = entry.file_size(gone);
    if (gone || entry.path() == ModelFile(folder)) continue;
    use.bytes += bytes;
    if (entry.path().extension() == ".sst" || entry.path().extension() == ".ldb") {
      use.table_bytes += bytes;
      ++use.tables;
    }
  }
  return use;
}

}  // namespace tamis::bench
