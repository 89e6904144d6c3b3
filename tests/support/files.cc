#include "tests/support/files.h"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace tamis::test {

std::string ReadFile(const std::filesystem::path& path) {
  std::ifstream in;
  in.exceptions(std::ios::failbit | std::ios::badbit);
  in.open(path, std::ios::binary);
  std::ostringstream bytes;
  bytes << in.rdbuf();
  return std::move(bytes).str();
}

void WriteFile(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream out;
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out.open(path, std::ios::binary);
  out << bytes;
  out.close();
}

FolderImage ReadFolder(const std::filesystem::path& folder) {
  FolderImage image;
  for (const std::string& name : NamesEndingIn(folder, "")) image[name] = ReadFile(folder / name);
  return image;
}

void WriteFolder(const std::filesystem::path& folder, const FolderImage& image) {
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  for (const auto& [name, bytes] : image) WriteFile(folder / name, bytes);
}

std::vector<std::string> NamesEndingIn(const std::filesystem::path& folder,
                                       std::string_view suffix) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().native().ends_with(suffix)) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

void FlipBit(std::string& bytes, size_t offset) {
  bytes.at(offset) = static_cast<char>(bytes.at(offset) ^ (1 << (offset % 8)));
}

}  // namespace tamis::test
