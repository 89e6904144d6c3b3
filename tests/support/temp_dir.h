#pragma once

#include <filesystem>

namespace tamis::test {

// A new empty folder, removed with all it holds at the end. It lies in memory where the system
// offers that, so that syncs are cheap.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tamis::test
