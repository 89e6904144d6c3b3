#include "util/posix/lock_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <utility>

#include "util/error.h"
#include "util/posix/descriptor.h"

namespace tamis::internal {
namespace {

// Open-file-description locks. Unlike a process's record locks, they count within one process too,
// and closing another descriptor of the file does not release them.
class ByteLocks final : public FileLock, public FilePins {
 public:
  explicit ByteLocks(Descriptor file) : file_(std::move(file)) {}
  ByteLocks(const ByteLocks&) = delete;
  ByteLocks& operator=(const ByteLocks&) = delete;
  // A forked child shares the description, so closing it would not be enough.
  ~ByteLocks() override {
    if (getpid() == owner_) Set(F_UNLCK, 0, kEnd);
  }

  bool Set(int16_t type, uint64_t first, uint64_t end) const {
    struct flock range = Bytes(type, first, end);
    return fcntl(file_.fd(), F_OFD_SETLK, &range) == 0;
  }

  Status Pin(uint64_t first, uint64_t end) override {
    return Set(F_RDLCK, first, end) ? Status() : SystemError("lock", file_.path());
  }

  Status Unpin(uint64_t first, uint64_t end) override {
    return Set(F_UNLCK, first, end) ? Status() : SystemError("unlock", file_.path());
  }

  Result<bool> IsPinned(uint64_t number) const override {
    if (number >= kEnd) return false;
    struct flock range = Bytes(F_WRLCK, number, number + 1);
    if (fcntl(file_.fd(), F_OFD_GETLK, &range) != 0) return SystemError("examine", file_.path());
    return range.l_type != F_UNLCK;
  }

 private:
  static struct flock Bytes(int16_t type, uint64_t first, uint64_t end) {
    struct flock range{};
    range.l_type = type;
    range.l_whence = SEEK_SET;
    range.l_start = static_cast<off_t>(first);
    range.l_len = static_cast<off_t>(end - first);
    return range;
  }

  Descriptor file_;
  const pid_t owner_ = getpid();
};

}  // namespace

Result<std::unique_ptr<FileLock>> NewPosixLock(const std::filesystem::path& path) {
  TAMIS_ASSIGN_OR_RETURN(Descriptor file, Descriptor::Open(path, O_RDWR | O_CREAT));
  auto lock = std::make_unique<ByteLocks>(std::move(file));
  if (lock->Set(F_WRLCK, 0, 1)) return {std::move(lock)};
  if (errno != EAGAIN && errno != EACCES) return SystemError("lock", path);
  return Error(StatusCode::kLocked, path,
               " is held: the database is open in this or another process");
}

Result<std::unique_ptr<FilePins>> NewPosixPins(const std::filesystem::path& path) {
  TAMIS_ASSIGN_OR_RETURN(Descriptor file, Descriptor::Open(path, O_RDONLY));
  return {std::make_unique<ByteLocks>(std::move(file))};
}

}  // namespace tamis::internal
