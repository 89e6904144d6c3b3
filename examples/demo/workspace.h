#pragma once

#include <filesystem>

namespace tamis::demo {

// A temporary folder, removed with all it holds by the destructor. So that the destructor runs
// after Ctrl-C too, such signals only take effect at the next ThrowIfInterrupted().
class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

void ThrowIfInterrupted();

}  // namespace tamis::demo
