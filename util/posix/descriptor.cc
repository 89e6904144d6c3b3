#include "util/posix/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <string>

namespace tamis::internal {

int Place::directory_fd() const { return directory != nullptr ? directory->fd() : AT_FDCWD; }

const char* Place::name() const {
  if (directory == nullptr) return path.c_str();
  const size_t start = path.native().find_first_not_of('/', directory->path().native().size());
  return start != std::string::npos ? path.c_str() + start : ".";
}

bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& directory) {
  const std::string& whole = path.native();
  const std::string& start = directory.native();
  return whole.starts_with(start) &&
         (whole.size() == start.size() || start.ends_with('/') || whole[start.size()] == '/');
}

Result<Descriptor> Descriptor::Open(const Place& place, int flags) {
  const std::filesystem::path& path = place.path;
  const int fd = Uninterrupted(
      [&] { return openat(place.directory_fd(), place.name(), flags | O_CLOEXEC, 0666); });
  if (fd < 0) return SystemError("open", path);
  Descriptor descriptor(fd, path);
  if (fd > STDERR_FILENO) return descriptor;
  // In a program that closed a standard stream, a stray print would land in this file.
  const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (moved < 0) return SystemError("open", path);
  return Descriptor(moved, path);
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

Status Descriptor::WriteAt(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = Uninterrupted(
        [&] { return pwrite(fd_, bytes.data(), bytes.size(), static_cast<off_t>(offset)); });
    if (count < 0) return SystemError("write", path_);
    bytes.remove_prefix(static_cast<size_t>(count));
    offset += static_cast<size_t>(count);
  }
  return {};
}

Status Descriptor::Close() {
  // Linux releases the descriptor even when close fails, so it is never retried.
  if (fd_ >= 0 && close(std::exchange(fd_, -1)) != 0) return SystemError("close", path_);
  return {};
}

}  // namespace tamis::internal
