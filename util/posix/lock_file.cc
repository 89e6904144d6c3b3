#include "util/posix/lock_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "util/error.h"
#include "util/fork.h"

namespace tamis::internal {
namespace {

constexpr uint64_t kFirstHolderByte = FilePins::kEnd;
constexpr uint64_t kAllBytes = 0;  // as a count: from the first byte on, without end

// Open-file-description locks on the bytes of a file. Unlike a process's record locks, they also
// conflict within one process, and closing another descriptor of the file does not release them.
class ByteLocks {
 public:
  static Result<ByteLocks> Open(const Place& place, int flags) {
    TAMIS_ASSIGN_OR_RETURN(Descriptor file, Descriptor::Open(place, flags));
    struct stat info{};
    if (fstat(file.fd(), &info) != 0) return SystemError("examine", place.path);
    return ByteLocks(place, std::move(file), info);
  }

  const std::filesystem::path& path() const { return place_.path; }
  void Close() { std::ignore = file_.Close(); }

  bool Set(int16_t type, uint64_t first, uint64_t count) const {
    struct flock range = Bytes(type, first, count);
    return fcntl(file_.fd(), F_OFD_SETLK, &range) == 0;
  }

  // Returns the first byte of another holder's lock that conflicts with this one, if there is any.
  Result<std::optional<uint64_t>> FindConflict(int16_t type, uint64_t first, uint64_t count) const {
    struct flock range = Bytes(type, first, count);
    if (fcntl(file_.fd(), F_OFD_GETLK, &range) != 0) return SystemError("examine", path());
    return range.l_type != F_UNLCK ? std::optional(static_cast<uint64_t>(range.l_start))
                                   : std::nullopt;
  }

  Result<std::optional<LockHolder>> FindHolder() const {
    TAMIS_ASSIGN_OR_RETURN(const std::optional<uint64_t> name,
                           FindConflict(F_RDLCK, kFirstHolderByte, kAllBytes));
    if (name && *name >= kFirstHolderByte) {
      return std::optional(LockHolder{static_cast<uint32_t>((*name - kFirstHolderByte) >> 32),
                                      static_cast<uint32_t>(*name)});
    }
    TAMIS_ASSIGN_OR_RETURN(const std::optional<uint64_t> lock, FindConflict(F_RDLCK, 0, 1));
    return lock ? std::optional(LockHolder()) : std::nullopt;
  }

  // The file is still open, so no other file can have been given its inode number.
  Result<bool> IsInPlace() const {
    struct stat info{};
    if (fstatat(place_.directory_fd(), place_.name(), &info, 0) == 0)
      return info.st_dev == device_ && info.st_ino == inode_;
    if (errno == ENOENT || errno == ENOTDIR) return false;
    return SystemError("examine", path());
  }

 private:
  ByteLocks(Place place, Descriptor file, const struct stat& info)
      : place_(std::move(place)),
        file_(std::move(file)),
        device_(info.st_dev),
        inode_(info.st_ino) {}

  static struct flock Bytes(int16_t type, uint64_t first, uint64_t count) {
    struct flock range{};
    range.l_type = type;
    range.l_whence = SEEK_SET;
    range.l_start = static_cast<off_t>(first);
    range.l_len = static_cast<off_t>(count);
    return range;
  }

  Place place_;
  Descriptor file_;
  dev_t device_;
  ino_t inode_;
};

// A child of fork() shares the open file description, and would keep the lock alive after its
// parent's death. So it closes its descriptor at once.
class PosixLock final : public FileLock {
 public:
  explicit PosixLock(ByteLocks locks) : locks_(std::move(locks)) {}
  PosixLock(const PosixLock&) = delete;
  PosixLock& operator=(const PosixLock&) = delete;
  // Unlocks explicitly. Closing is not enough, as a child on its way to exec may have the
  // descriptor.
  ~PosixLock() override {
    if (getpid() == owner_) locks_.Set(F_UNLCK, 0, kAllBytes);
  }

  Status Take() {
    if (!locks_.Set(F_WRLCK, 0, 1)) {
      if (errno != EAGAIN && errno != EACCES) return SystemError("lock", locks_.path());
      return Error(StatusCode::kLocked, locks_.path(), " is held: the database is open in ",
                   DescribeHolder());
    }
    const LockHolder own{static_cast<uint32_t>(owner_), static_cast<uint32_t>(RandomNumber())};
    if (locks_.Set(F_WRLCK, kFirstHolderByte + (uint64_t{own.process} << 32) + own.token, 1))
      holder_ = own;
    return {};
  }

  Result<bool> IsPinned(uint64_t number) const override {
    if (number >= FilePins::kEnd) return false;
    TAMIS_ASSIGN_OR_RETURN(const std::optional<uint64_t> pin,
                           locks_.FindConflict(F_WRLCK, number, 1));
    return pin.has_value();
  }
  Result<bool> IsInPlace() const override { return locks_.IsInPlace(); }
  LockHolder holder() const override { return holder_; }

 private:
  std::string DescribeHolder() const {
    const Result<std::optional<LockHolder>> found = locks_.FindHolder();
    const uint32_t process = found.ok() ? found->value_or(LockHolder()).process : 0;
    if (process == 0) return "this or another process";
    if (process == static_cast<uint32_t>(owner_)) return Concat("this process (", process, ")");
    return Concat("process ", process);
  }

  ByteLocks locks_;
  const pid_t owner_ = getpid();
  LockHolder holder_;
  const ForkHook fork_hook_{[this] { locks_.Close(); }};
};

// A child of fork() may go on reading, so the pins last until it too has closed the descriptor.
class PosixPins final : public FilePins {
 public:
  explicit PosixPins(ByteLocks locks) : locks_(std::move(locks)) {}

  Status Pin(uint64_t first, uint64_t end) override {
    return locks_.Set(F_RDLCK, first, end - first) ? Status() : SystemError("lock", locks_.path());
  }
  Status Unpin(uint64_t first, uint64_t end) override {
    return locks_.Set(F_UNLCK, first, end - first) ? Status()
                                                   : SystemError("unlock", locks_.path());
  }
  Result<bool> IsInPlace() const override { return locks_.IsInPlace(); }
  Result<std::optional<LockHolder>> FindHolder() const override { return locks_.FindHolder(); }

 private:
  ByteLocks locks_;
};

}  // namespace

Result<std::unique_ptr<FileLock>> NewPosixLock(const Place& place) {
  const ForkDelay delay;  // No child may get the descriptor without the hook that closes it.
  TAMIS_ASSIGN_OR_RETURN(ByteLocks locks, ByteLocks::Open(place, O_RDWR | O_CREAT));
  auto lock = std::make_unique<PosixLock>(std::move(locks));
  TAMIS_RETURN_IF_ERROR(lock->Take());
  return {std::move(lock)};
}

Result<std::unique_ptr<FilePins>> NewPosixPins(const Place& place) {
  TAMIS_ASSIGN_OR_RETURN(ByteLocks locks, ByteLocks::Open(place, O_RDONLY));
  return {std::make_unique<PosixPins>(std::move(locks))};
}

}  // namespace tamis::internal
