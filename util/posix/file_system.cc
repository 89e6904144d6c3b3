#include "tamis/file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "util/error.h"
#include "util/posix/descriptor.h"
#include "util/posix/lock_file.h"
#include "util/posix/writable_file.h"

namespace tamis {
namespace internal {
namespace {

namespace fs = std::filesystem;

class PosixReadableFile final : public ReadableFile {
 public:
  explicit PosixReadableFile(Descriptor file) : file_(std::move(file)) {}

  Result<size_t> Read(uint64_t offset, std::span<char> buffer) const override {
    size_t done = 0;
    while (done < buffer.size()) {
      const ssize_t count = Uninterrupted([&] {
        return pread(file_.fd(), buffer.data() + done, buffer.size() - done,
                     static_cast<off_t>(offset + done));
      });
      if (count < 0) return SystemError("read", file_.path());
      if (count == 0) break;
      done += static_cast<size_t>(count);
    }
    return done;
  }

  Result<uint64_t> Size() const override {
    struct stat info{};
    if (fstat(file_.fd(), &info) != 0) return SystemError("examine", file_.path());
    return static_cast<uint64_t>(info.st_size);
  }

  // The advice is given in parts, since the kernel limits each to what the device takes in one
  // request.
  void WillRead(uint64_t offset, uint64_t size) const override {
    constexpr uint64_t kPart = uint64_t{512} << 10;
    for (uint64_t done = 0; done < size; done += kPart) {
      posix_fadvise(file_.fd(), static_cast<off_t>(offset + done),
                    static_cast<off_t>(std::min(kPart, size - done)), POSIX_FADV_WILLNEED);
    }
  }

 private:
  Descriptor file_;
};

class PosixFileSystem final : public FileSystem {
 public:
  explicit PosixFileSystem(std::shared_ptr<const Descriptor> held = nullptr)
      : held_(std::move(held)) {}

  Result<std::unique_ptr<ReadableFile>> OpenFile(const fs::path& path) override {
    TAMIS_ASSIGN_OR_RETURN(Descriptor file, Descriptor::Open(Find(path), O_RDONLY));
    return {std::make_unique<PosixReadableFile>(std::move(file))};
  }

  Result<std::unique_ptr<WritableFile>> CreateFile(const fs::path& path, WriteMode mode) override {
    TAMIS_ASSIGN_OR_RETURN(Descriptor file,
                           Descriptor::Open(Find(path), O_RDWR | O_CREAT | O_TRUNC));
    return NewPosixWritableFile(std::move(file), mode);
  }

  Result<uint64_t> FileSize(const fs::path& path) override {
    const Place file = Find(path);
    struct stat info{};
    if (fstatat(file.directory_fd(), file.name(), &info, 0) != 0)
      return SystemError("examine", path);
    return static_cast<uint64_t>(info.st_size);
  }

  Status RemoveFile(const fs::path& path) override {
    const Place file = Find(path);
    return unlinkat(file.directory_fd(), file.name(), 0) == 0 ? Status()
                                                              : SystemError("remove", path);
  }

  Status RenameFile(const fs::path& from, const fs::path& to) override {
    const Place source = Find(from);
    const Place target = Find(to);
    if (renameat(source.directory_fd(), source.name(), target.directory_fd(), target.name()) == 0)
      return {};
    return SystemError("rename", from);
  }

  Status LinkFile(const fs::path& from, const fs::path& to) override {
    const Place source = Find(from);
    const Place target = Find(to);
    if (linkat(source.directory_fd(), source.name(), target.directory_fd(), target.name(), 0) == 0)
      return {};
    return SystemError("link", from);
  }

  Status RemoveDirectory(const fs::path& path) override {
    const Place folder = Find(path);
    if (unlinkat(folder.directory_fd(), folder.name(), AT_REMOVEDIR) == 0) return {};
    return SystemError("remove the folder", path);
  }

  Status CreateDirectory(const fs::path& path) override {
    const Place folder = Find(path);
    if (mkdirat(folder.directory_fd(), folder.name(), 0777) == 0 || errno == EEXIST) return {};
    return SystemError("create the folder", path);
  }

  Result<std::vector<std::string>> ListDirectory(const fs::path& path) override {
    const Place folder = Find(path);
    const int fd = openat(folder.directory_fd(), folder.name(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) return SystemError("list", path);
    const auto close_listing = [](DIR* open) { closedir(open); };
    const std::unique_ptr<DIR, decltype(close_listing)> listing(fdopendir(fd), close_listing);
    if (listing == nullptr) {
      Status status = SystemError("list", path);
      close(fd);
      return status;
    }
    std::vector<std::string> names;
    for (;;) {
      errno = 0;
      const dirent* entry = readdir(listing.get());  // NOLINT(concurrency-mt-unsafe): not shared
      if (entry == nullptr) break;
      if (const std::string_view name = entry->d_name; name != "." && name != "..")
        names.emplace_back(name);
    }
    if (errno != 0) return SystemError("list", path);
    return names;
  }

  Status SyncDirectory(const fs::path& path) override {
    const Place place = Find(path);
    // O_NONBLOCK keeps a pipe of that name from holding up the open.
    const Result<Descriptor> file = Descriptor::Open(place, O_RDONLY | O_NONBLOCK);
    if (file.ok()) {
      if (fsync(file->fd()) != 0) return SystemError("sync", path);
      // SyncFile needs later reads to come from the device. After a failed sync the kernel may keep
      // pages that it will never write, so drop them.
      posix_fadvise(file->fd(), 0, 0, POSIX_FADV_DONTNEED);
      return {};
    }
    // A user who may neither read nor write a folder has made no change in it, so none needs a
    // sync.
    const auto denied = [&](int mode) {
      return faccessat(place.directory_fd(), place.name(), mode, AT_EACCESS) != 0 &&
             errno == EACCES;
    };
    return denied(R_OK) && denied(W_OK) ? Status() : file.status();
  }

  Result<std::unique_ptr<FileLock>> LockFile(const fs::path& path) override {
    return NewPosixLock(Find(path));
  }

  Result<std::unique_ptr<FilePins>> OpenPins(const fs::path& path) override {
    return NewPosixPins(Find(path));
  }

  Result<std::shared_ptr<FileSystem>> HoldDirectory(const fs::path& path) override {
    TAMIS_ASSIGN_OR_RETURN(Descriptor folder, Descriptor::Open(Find(path), O_PATH | O_DIRECTORY));
    return {std::make_shared<PosixFileSystem>(std::make_shared<Descriptor>(std::move(folder)))};
  }

 private:
  Place Find(const fs::path& path) const {
    return {path, held_ != nullptr && IsWithin(path, held_->path()) ? held_ : nullptr};
  }

  const std::shared_ptr<const Descriptor> held_;
};

}  // namespace
}  // namespace internal

std::shared_ptr<FileSystem> FileSystem::Default() {
  return std::make_shared<internal::PosixFileSystem>();
}

}  // namespace tamis
