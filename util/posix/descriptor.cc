#include "util/posix/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "util/error.h"

namespace tamis::internal {

Status SystemError(std::string_view action, const std::filesystem::path& path) {
  const int number = errno;
  StatusCode code = StatusCode::kIoError;
  if (number == ENOENT) code = StatusCode::kNotFound;
  if (number == ENOSPC || number == EDQUOT) code = StatusCode::kNoSpace;
  if (number == EROFS) code = StatusCode::kReadOnly;
  return Error(code, "cannot ", action, " ", path, ": ", std::generic_category().message(number));
}

Result<Descriptor> Descriptor::Open(const std::filesystem::path& path, int flags) {
  const auto fd = static_cast<int>(TEMP_FAILURE_RETRY(open(path.c_str(), flags | O_CLOEXEC, 0666)));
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
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(fd_, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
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
