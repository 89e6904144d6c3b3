#include "db/admin/repair/originals.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>

#include "db/store/folder/folder_copy.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

// Writes all but printable ASCII, and the backslash, as \xNN.
std::string AsLine(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string line;
  for (const char character : text) {
    const auto byte = static_cast<uint8_t>(character);
    if (byte >= ' ' && byte <= '~' && byte != '\\') {
      line += character;
    } else {
      line += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
    }
  }
  return line + '\n';
}

std::string AsText(const RepairReport& report) {
  std::string text;
  for (const Problem& problem : report.problems) text += AsLine(problem.ToString());
  for (const std::string& action : report.actions) text += AsLine(action);
  for (const SuspectRange& range : report.ranges) {
    const std::optional<std::string>& end = range.keys.end_key();
    text += AsLine(Concat(range.may_be_revived ? "may be lost or revived" : "may be lost",
                          ": family \"", range.family, "\", from \"", range.keys.begin_key(), "\"",
                          end ? Concat(" to \"", *end, "\"") : "", " (", range.file, ")"));
  }
  return text;
}

}  // namespace

Result<std::filesystem::path> NextOriginalsFolder(FolderStore& store) {
  constexpr std::string_view kStem = "originals-";
  TAMIS_ASSIGN_OR_RETURN(const std::vector<std::string> names,
                         store.folder().ListDirectory(store.directory()));
  uint64_t next = 1;
  for (const std::string& name : names) {
    uint32_t number = 0;
    if (name.starts_with(kStem))
      std::from_chars(name.data() + kStem.size(), name.data() + name.size(), number);
    next = std::max(next, uint64_t{number} + 1);
  }
  while (std::ranges::count(names, Concat(kStem, next)) > 0) ++next;
  return store.directory() / Concat(kStem, next);
}

Status KeepOriginals(FolderStore& store, const std::vector<std::string>& names,
                     const RepairReport& report) {
  FileSystem& file_system = store.folder();
  const std::filesystem::path& folder = report.originals;
  TAMIS_RETURN_IF_ERROR(file_system.CreateDirectory(folder));
  for (const std::string& name : names) {
    const std::filesystem::path path = store.directory() / name;
    const Status present = file_system.FileSize(path).status();
    if (present.code() == StatusCode::kNotFound) continue;
    TAMIS_RETURN_IF_ERROR(present);
    TAMIS_RETURN_IF_ERROR(LinkOrCopy(store, path, folder / name));
  }
  TAMIS_ASSIGN_OR_RETURN(const auto file,
                         file_system.CreateFile(folder / kReportName, WriteMode::kPlain));
  TAMIS_RETURN_IF_ERROR(file->Append(AsText(report)));
  TAMIS_RETURN_IF_ERROR(file->Sync());
  TAMIS_RETURN_IF_ERROR(file->Close());
  TAMIS_RETURN_IF_ERROR(file_system.SyncDirectory(folder));
  return file_system.SyncDirectory(store.directory());
}

}  // namespace tamis::internal
