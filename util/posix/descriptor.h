#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

#include "tamis/status.h"
#include "util/posix/system.h"

namespace tamis::internal {

class Descriptor;

// A path, and how to reach it: relative to a directory that is held open, or else by the path
// itself.
struct Place {
  // These two are the arguments for openat() and similar calls.
  int directory_fd() const;
  const char* name() const;

  std::filesystem::path path;
  std::shared_ptr<const Descriptor> directory = nullptr;  // if set, `path` lies in this directory
};

// Returns whether `path` is `directory` or lies below it, going by their spelling alone.
bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& directory);

// An open file descriptor, and the path for its error messages.
class Descriptor {
 public:
  static Result<Descriptor> Open(const Place& place, int flags);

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
