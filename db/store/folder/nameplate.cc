#include "db/store/folder/nameplate.h"

#include <string>
#include <string_view>

#include "db/store/file_names.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

constexpr std::string_view kNameplateText =
    "This folder holds a Tamis database. This file keeps LevelDB and RocksDB out of it.";

}  // namespace

Result<Nameplate> ReadNameplate(FileSystem& file_system, const std::filesystem::path& directory) {
  const auto file = file_system.OpenFile(directory / kNameplateName);
  if (file.status().code() == StatusCode::kNotFound) return Nameplate::kMissing;
  TAMIS_RETURN_IF_ERROR(file.status());
  std::string text(kNameplateText.size() + 1, '\0');
  TAMIS_ASSIGN_OR_RETURN(const size_t size, (*file)->Read(0, text));
  text.resize(size);
  if (text == kNameplateText) return Nameplate::kOurs;
  return text.starts_with("MANIFEST-") ? Nameplate::kTheirs : Nameplate::kUnknown;
}

Status WriteNameplate(FileSystem& file_system, const std::filesystem::path& directory) {
  const std::filesystem::path temporary = directory / kNewNameplateName;
  TAMIS_ASSIGN_OR_RETURN(const auto file, file_system.CreateFile(temporary, WriteMode::kPlain));
  TAMIS_RETURN_IF_ERROR(file->Append(kNameplateText));
  TAMIS_RETURN_IF_ERROR(file->Sync());
  TAMIS_RETURN_IF_ERROR(file->Close());
  return file_system.RenameFile(temporary, directory / kNameplateName);
}

}  // namespace tamis::internal
