#include "tamis/file_system.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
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
      const ssize_t count =
          TEMP_FAILURE_RETRY(pread(file_.fd(), buffer.data() + done, buffer.size() - done,
                                   static_cast<off_t>(offset + done)));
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

  // In parts, since the kernel cuts each short at what the device takes in one request.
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
  Result<std::unique_ptr<ReadableFile>> OpenFile(const fs::path& path) override {
    TAMIS_ASSIGN_OR_RETURN(Descriptor file, Descriptor::Open(path, O_RDONLY));
    return {std::make_unique<PosixReadableFile>(std::move(file))};
  }

  Result<std::unique_ptr<WritableFile>> CreateFile(const fs::path& path, WriteMode mode) override {
    TAMIS_ASSIGN_OR_RETURN(Descriptor file, Descriptor::Open(path, O_RDWR | O_CREAT | O_TRUNC));
    return NewPosixWritableFile(std::move(file), mode);
  }

  Result<uint64_t> FileSize(const fs::path& path) override {
    struct stat info{};
    if (stat(path.c_str(), &info) != 0) return SystemError("examine", path);
    return static_cast<uint64_t>(info.st_size);
  }

  Status RemoveFile(const fs::path& path) override {
    return unlink(path.c_str()) == 0 ? Status() : SystemError("remove", path);
  }

  Status RenameFile(const fs::path& from, const fs::path& to) override {
    return std::rename(from.c_str(), to.c_str()) == 0 ? Status() : SystemError("rename", from);
  }

  Status LinkFile(const fs::path& from, const fs::path& to) override {
    return link(from.c_str(), to.c_str()) == 0 ? Status() : SystemError("link", from);
  }

  Status RemoveDirectory(const fs::path& path) override {
    return rmdir(path.c_str()) == 0 ? Status() : SystemError("remove the folder", path);
  }

  Status CreateDirectory(const fs::path& path) override {
    if (mkdir(path.c_str(), 0777) == 0 || errno == EEXIST) return {};
    return SystemError("create the folder", path);
  }

  Result<std::vector<std::string>> ListDirectory(const fs::path& path) override {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (!error) return names;
    errno = error.value();
    return SystemError("list", path);
  }

  Status SyncDirectory(const fs::path& path) override {
    const Result<Descriptor> directory = Descriptor::Open(path, O_RDONLY | O_DIRECTORY);
    if (directory.ok()) return fsync(directory->fd()) == 0 ? Status() : SystemError("sync", path);
    // A folder that this user may only pass through has no change of theirs to sync.
    const auto denied = [&](int mode) {
      return faccessat(AT_FDCWD, path.c_str(), mode, AT_EACCESS) != 0 && errno == EACCES;
    };
    return denied(R_OK) && denied(W_OK) ? Status() : directory.status();
  }

  Result<std::unique_ptr<FileLock>> LockFile(const fs::path& path) override {
    return NewPosixLock(path);
  }

  Result<std::unique_ptr<FilePins>> OpenPins(const fs::path& path) override {
    return NewPosixPins(path);
  }
};

}  // namespace
}  // namespace internal

std::shared_ptr<FileSystem> FileSystem::Default() {
  return std::make_shared<internal::PosixFileSystem>();
}

}  // namespace tamis
