#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>

#include "tamis/status.h"

namespace tamis::internal {

// The Status for errno after `action`, such as "open", failed on `path`.
Status SystemError(std::string_view action, const std::filesystem::path& path);

// An open file descriptor, and the path for its error messages.
class Descriptor {
 public:
  static Result<Descriptor> Open(const std::filesystem::path& path, int flags);

  Descriptor(Descriptor&& other) noexcept
      : fd_(std::exchange(other.fd_, -1)), path_(std::move(other.path_)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor();

  int fd() const { return fd_; }
  const std::filesystem::path& path() const { return path_; }

  Status WriteAt(uint64_t offset, std::string_view bytes) const;
  Status Close();

 private:
  Descriptor(int fd, std::filesystem::path path) : fd_(fd), path_(std::move(path)) {}

  int fd_;
  std::filesystem::path path_;
};

}  // namespace tamis::internal
