// The input is the two logs of CrashedDatabase(), one after the other.

#include <algorithm>
#include <optional>

#include "db/store/file_names.h"
#include "tests/fuzz/reseal.h"
#include "tests/fuzz/specimen.h"
#include "tests/fuzz/target.h"

namespace tamis::fuzz {

std::vector<std::string> Seeds() {
  std::string logs;
  for (const auto& [name, bytes] : CrashedDatabase()) {
    if (name.ends_with(".log")) logs += bytes;
  }
  // A mapped log ends in zeros.
  return {logs, logs + std::string(64, '\0')};
}

Status Run(std::string_view input) {
  test::FolderImage image = CrashedDatabase();
  for (auto& [name, bytes] : image) {
    if (!name.ends_with(".log")) continue;
    const internal::RecordFileId id = internal::LogId(internal::ParseFileName(name)->number);
    const size_t size = std::min(input.find(id.magic, 1), input.size());
    bytes = ResealRecords(std::string(input.substr(0, size)), id);
    input.remove_prefix(size);
  }
  return CheckRecovery(image);
}

}  // namespace tamis::fuzz
