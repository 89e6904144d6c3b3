// The files in a database's folder. Logs and tables draw their numbers from one counter.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tamis::internal {

inline constexpr std::string_view kLockName = "LOCK";
inline constexpr std::string_view kManifestName = "MANIFEST";
inline constexpr std::string_view kNewManifestName = "MANIFEST.tmp";

enum class FileType : uint8_t { kLog, kTable };

struct NumberedFile {
  FileType type;
  uint64_t number;
};

// "000012.log", "000013.sst"
std::string FileName(FileType type, uint64_t number);
// Nullopt for a name that FileName would not give.
std::optional<NumberedFile> ParseFileName(std::string_view name);

}  // namespace tamis::internal
