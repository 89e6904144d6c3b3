// The input is the manifest of CrashedDatabase().

#include "db/store/file_names.h"
#include "tests/fuzz/reseal.h"
#include "tests/fuzz/specimen.h"
#include "tests/fuzz/target.h"

namespace tamis::fuzz {

std::vector<std::string> Seeds() {
  const test::FolderImage& image = CrashedDatabase();
  test::WriteFolder(Folder(), image);
  const internal::Edit state = ReadState();

  // A varint can seldom be made longer by chance, since two sizes would have to grow with it.
  internal::Edit wide = state;
  wide.next_file_number = uint64_t{1} << 57;
  wide.next_family_id = uint32_t{1} << 31;
  for (auto& [number, table] : wide.tables) {
    table.run += uint64_t{1} << 56;
    table.floor = "k1";
  }
  return {image.at(std::string(internal::kManifestName)), ManifestOf(state), ManifestOf(wide)};
}

Status Run(std::string_view input) {
  test::FolderImage image = CrashedDatabase();
  image.at(std::string(internal::kManifestName)) =
      ResealRecords(std::string(input), internal::ManifestId());
  return CheckRecovery(image);
}

}  // namespace tamis::fuzz
