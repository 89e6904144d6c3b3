// The engine's only way to files. Replace it through Options::file_system to count, fail or
// redirect file access. No call may throw, and an error's message should name the path.
#pragma once

#include "tamis/require_cxx20.h"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tamis/status.h"

namespace tamis {

// Many threads may read at once.
class ReadableFile {
 public:
  virtual ~ReadableFile() = default;

  // Fills `buffer` from `offset` and returns the count, which is short only at the end of the file.
  virtual Result<size_t> Read(uint64_t offset, std::span<char> buffer) const = 0;
  // Of the file that was opened, even if its name has since passed to another.
  virtual Result<uint64_t> Size() const = 0;
  // A hint that several reads of this range are likely. It should not wait for the bytes.
  virtual void WillRead(uint64_t /*offset*/, uint64_t /*size*/) const {}
};

// One thread calls at a time. The destructor closes a file that is still open.
class WritableFile {
 public:
  virtual ~WritableFile() = default;

  // On success the bytes survive the death of the process. On failure any part may be there.
  virtual Status Append(std::string_view bytes) = 0;
  // Makes all appended bytes survive power loss. The engine never retries one that failed.
  virtual Status Sync() = 0;
  virtual Status Close() = 0;
};

// Who has a FileLock. Zero stands for unknown.
struct LockHolder {
  uint32_t process = 0;
  uint32_t token = 0;  // tells apart the locks that processes with one id have taken

  friend bool operator==(const LockHolder&, const LockHolder&) = default;
};

// Held until it is destroyed or the process dies. A child of fork() does not hold it.
class FileLock {
 public:
  virtual ~FileLock() = default;

  // Whether any FilePins on the same file, in any process, holds `number`. Any thread may call.
  virtual Result<bool> IsPinned(uint64_t number) const = 0;
  // False once its path no longer leads to the file that was locked. The engine then takes the
  // folder for another database's, and stops. Any thread may call.
  virtual Result<bool> IsInPlace() const { return true; }
  // What FilePins::FindHolder gives for this lock.
  virtual LockHolder holder() const { return {}; }
};

// The numbers of the files that a read-only database needs, which the writer must not delete. They
// are held until this is destroyed or the process dies. One thread calls at a time.
class FilePins {
 public:
  static constexpr uint64_t kEnd = uint64_t{1} << 62;

  virtual ~FilePins() = default;

  // The numbers in [first, end), where 0 < first < end <= kEnd. Pins are not counted.
  virtual Status Pin(uint64_t first, uint64_t end) = 0;
  virtual Status Unpin(uint64_t first, uint64_t end) = 0;
  // As FileLock::IsInPlace. Any thread may call.
  virtual Result<bool> IsInPlace() const { return true; }
  // Who has the FileLock on the same file, if anyone.
  virtual Result<std::optional<LockHolder>> FindHolder() const {
    return Status(StatusCode::kInvalidArgument, "this file system cannot tell who holds a lock");
  }
};

enum class WriteMode : uint8_t {
  kPlain,
  kTable,  // large appends and one sync at the end, so they may as well start for the disk at once
  // Many small appends, with syncs between. The file may end in zeros until it is closed.
  kLog,
  kMappedLog,  // as kLog, and the file may be mapped
};

// Any thread may call. A missing file or directory is StatusCode::kNotFound.
class FileSystem {
 public:
  // The operating system's files.
  static std::shared_ptr<FileSystem> Default();

  virtual ~FileSystem() = default;

  virtual Result<std::unique_ptr<ReadableFile>> OpenFile(const std::filesystem::path& path) = 0;
  // Creates the file, or empties it.
  virtual Result<std::unique_ptr<WritableFile>> CreateFile(const std::filesystem::path& path,
                                                           WriteMode mode) = 0;
  virtual Result<uint64_t> FileSize(const std::filesystem::path& path) = 0;
  virtual Status RemoveFile(const std::filesystem::path& path) = 0;
  // Replaces `to` atomically. Tables and logs are never renamed. A checkpoint renames its
  // directory, to a name that is free or that of an empty directory.
  virtual Status RenameFile(const std::filesystem::path& from, const std::filesystem::path& to) = 0;

  // Gives a table a second name. After any error the engine copies the file instead.
  virtual Status LinkFile(const std::filesystem::path& from, const std::filesystem::path& to) = 0;

  // Creates one directory, whose parent exists. It is no error if the directory is already there.
  virtual Status CreateDirectory(const std::filesystem::path& path) = 0;
  // Removes an empty directory.
  virtual Status RemoveDirectory(const std::filesystem::path& path) = 0;
  // The names in a directory, in any order.
  virtual Result<std::vector<std::string>> ListDirectory(const std::filesystem::path& path) = 0;
  // Makes the directory's creations, renames and removals survive power loss.
  virtual Status SyncDirectory(const std::filesystem::path& path) = 0;

  // Creates the file if need be and locks it. Gives StatusCode::kLocked at once if any process,
  // this one included, holds the lock.
  virtual Result<std::unique_ptr<FileLock>> LockFile(const std::filesystem::path& path) = 0;
  // Opens such a file, locked or not, without changing it. Nothing is pinned at first.
  virtual Result<std::unique_ptr<FilePins>> OpenPins(const std::filesystem::path& path) = 0;

  // A file system on which `path`, and the paths below it, go on meaning the directory that is
  // there now, even if it is renamed or a link to it is switched. Null if there can be none.
  virtual Result<std::shared_ptr<FileSystem>> HoldDirectory(const std::filesystem::path& /*path*/) {
    return {nullptr};
  }
  // Makes a file that a dead process wrote survive power loss, and has later reads give what the
  // device holds. Only an open on a full disk needs this. The default serves a wrapper, because the
  // operating system's SyncDirectory takes a file too.
  virtual Status SyncFile(const std::filesystem::path& path) { return SyncDirectory(path); }
};

}  // namespace tamis
