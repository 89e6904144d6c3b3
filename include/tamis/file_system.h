// The engine reaches files only through this interface. Replace it through Options::file_system to
// count, fail or redirect file access. No call may throw, and an error's message should name the
// path.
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

// A file that is open for reading. Many threads may read it at once.
class ReadableFile {
 public:
  virtual ~ReadableFile() = default;

  // Fills `buffer` from `offset` and returns the count, which is short only at the end of the file.
  virtual Result<size_t> Read(uint64_t offset, std::span<char> buffer) const = 0;
  // Returns the size of the file that was opened, even if its name now belongs to another file.
  virtual Result<uint64_t> Size() const = 0;
  // A hint that several reads of this range are likely. It should not wait for the bytes.
  virtual void WillRead(uint64_t /*offset*/, uint64_t /*size*/) const {}
};

// A file that is open for appending. One thread calls at a time. The destructor closes a file that
// is still open.
class WritableFile {
 public:
  virtual ~WritableFile() = default;

  // On success the bytes survive the death of the process. On failure any part may be there.
  virtual Status Append(std::string_view bytes) = 0;
  // Makes all appended bytes survive power loss. The engine never retries a sync that failed.
  virtual Status Sync() = 0;
  virtual Status Close() = 0;
};

// Identifies the holder of a FileLock. Zero stands for unknown.
struct LockHolder {
  uint32_t process = 0;
  uint32_t token = 0;  // tells apart locks that were taken under the same process id

  friend bool operator==(const LockHolder&, const LockHolder&) = default;
};

// An exclusive lock on a file, held until this object is destroyed or the process dies. A child of
// fork() does not hold it.
class FileLock {
 public:
  virtual ~FileLock() = default;

  // Returns whether any FilePins on the same file, in any process, holds `number`. Any thread may
  // call.
  virtual Result<bool> IsPinned(uint64_t number) const = 0;
  // Returns false once the lock's path no longer leads to the file that was locked. The engine then
  // assumes that the folder belongs to another database, and stops. Any thread may call.
  virtual Result<bool> IsInPlace() const { return true; }
  // Returns the identity that FilePins::FindHolder reports for this lock.
  virtual LockHolder holder() const { return {}; }
};

// A read-only database pins the numbers of the files that it needs, and the writer must not delete
// a pinned file. Pins last until this object is destroyed or the process dies. One thread calls at
// a time.
class FilePins {
 public:
  static constexpr uint64_t kEnd = uint64_t{1} << 62;

  virtual ~FilePins() = default;

  // These pin or unpin the numbers in [first, end), where 0 < first < end <= kEnd. Pins are not
  // counted, so one Unpin undoes any number of Pins.
  virtual Status Pin(uint64_t first, uint64_t end) = 0;
  virtual Status Unpin(uint64_t first, uint64_t end) = 0;
  // Means the same as FileLock::IsInPlace. Any thread may call.
  virtual Result<bool> IsInPlace() const { return true; }
  // Returns the holder of the FileLock on the same file, or nullopt if nobody holds it.
  virtual Result<std::optional<LockHolder>> FindHolder() const {
    return Status(StatusCode::kInvalidArgument, "this file system cannot tell who holds a lock");
  }
};

enum class WriteMode : uint8_t {
  kPlain,
  // Large appends with one sync at the end, so writing to the disk may as well start at once.
  kTable,
  // Many small appends, with syncs between. The file may end in zeros until it is closed.
  kLog,
  kMappedLog,  // like kLog, and the file may be written through a memory mapping
};

// Any thread may call. A missing file or directory gives StatusCode::kNotFound.
class FileSystem {
 public:
  // Returns the operating system's file system.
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

  // Gives a table a second name, as a hard link does. After any error the engine copies the file
  // instead.
  virtual Status LinkFile(const std::filesystem::path& from, const std::filesystem::path& to) = 0;

  // Creates one directory, whose parent exists. It is no error if the directory is already there.
  virtual Status CreateDirectory(const std::filesystem::path& path) = 0;
  // Removes an empty directory.
  virtual Status RemoveDirectory(const std::filesystem::path& path) = 0;
  // Returns the names in a directory, in any order.
  virtual Result<std::vector<std::string>> ListDirectory(const std::filesystem::path& path) = 0;
  // Makes the directory's creations, renames and removals survive power loss.
  virtual Status SyncDirectory(const std::filesystem::path& path) = 0;

  // Creates the file if need be and locks it. Gives StatusCode::kLocked at once if any process,
  // this one included, holds the lock.
  virtual Result<std::unique_ptr<FileLock>> LockFile(const std::filesystem::path& path) = 0;
  // Opens a lock file, whether or not it is locked, without changing it. Nothing is pinned at
  // first.
  virtual Result<std::unique_ptr<FilePins>> OpenPins(const std::filesystem::path& path) = 0;

  // Returns a file system on which `path`, and the paths below it, keep referring to the directory
  // that is there now, even if it is renamed or a link to it is switched. Returns null if that is
  // not possible.
  virtual Result<std::shared_ptr<FileSystem>> HoldDirectory(const std::filesystem::path& /*path*/) {
    return {nullptr};
  }
  // Makes a file that a dead process wrote survive power loss, and has later reads give what the
  // device holds. Only an open on a full disk needs this. The default is right for a wrapper of the
  // operating system's file system, whose SyncDirectory also accepts a file.
  virtual Status SyncFile(const std::filesystem::path& path) { return SyncDirectory(path); }
};

}  // namespace tamis
