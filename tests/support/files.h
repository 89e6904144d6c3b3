// Looks at and changes files behind the engine's back. Failure is thrown.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tamis::test {

// The bytes of each file in a folder, by name.
using FolderImage = std::map<std::string, std::string>;

std::string ReadFile(const std::filesystem::path& path);
void WriteFile(const std::filesystem::path& path, std::string_view bytes);

FolderImage ReadFolder(const std::filesystem::path& folder);
// Leaves `folder` holding `image` and nothing else.
void WriteFolder(const std::filesystem::path& folder, const FolderImage& image);

// Sorted.
std::vector<std::string> NamesEndingIn(const std::filesystem::path& folder,
                                       std::string_view suffix);

// Which bit changes varies with `offset`.
void FlipBit(std::string& bytes, size_t offset);

}  // namespace tamis::test
