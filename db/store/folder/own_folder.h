// The file system through which a database reaches its files, and nobody else's.
//
// A path is not a folder. While a database is open, its folder may be renamed, emptied or removed,
// or a link to it switched, and the path then lead to another database whose files have the same
// names. Two things guard against that. Where the file system can, the directory is held open and
// names are looked up in it, so the database follows a folder that moves. And before a file is
// opened or changed, the lock file must still be the one that was opened. Once it is not, the
// folder is *lost*, and all such calls fail for good.
//
// This is also where a call that finds no free descriptor gets one from the caches.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "tamis/file_system.h"
#include "util/fork.h"

namespace tamis::internal {

// Any thread may call. Paths outside the folder are only passed on.
class OwnFolder final : public FileSystem {
 public:
  // A null `base` means the operating system's files.
  OwnFolder(std::shared_ptr<FileSystem> base, std::filesystem::path directory);

  // One of these comes first. Lock takes the folder for a writer, and Share for a reader.
  Status Lock() TAMIS_EXCLUDES(mutex_);
  Status Share() TAMIS_EXCLUDES(mutex_);
  // These return what was taken, which lasts until Release. The pins are null if the folder has no
  // lock file.
  const FileLock& lock() const TAMIS_EXCLUDES(mutex_);
  FilePins* pins() const TAMIS_EXCLUDES(mutex_);
  void Release() TAMIS_EXCLUDES(mutex_);

  // Looks whether the folder is lost.
  Status Check() TAMIS_EXCLUDES(mutex_);
  // Returns what the last Check found.
  Status status() const { return lost_ ? LostError() : Status(); }

  // A child of fork() calls this if its parent goes on writing here. Every later change is refused.
  void LeaveToParent() { left_to_parent_ = true; }
  Status CheckOwner() const { return left_to_parent_ ? ForkError() : status(); }
  [[gnu::cold]] Status ForkError() const;

  Result<std::unique_ptr<ReadableFile>> OpenFile(const std::filesystem::path& path) override;
  Result<std::unique_ptr<WritableFile>> CreateFile(const std::filesystem::path& path,
                                                   WriteMode mode) override;
  Result<uint64_t> FileSize(const std::filesystem::path& path) override;
  Status RemoveFile(const std::filesystem::path& path) override;
  Status RenameFile(const std::filesystem::path& from, const std::filesystem::path& to) override;
  Status LinkFile(const std::filesystem::path& from, const std::filesystem::path& to) override;
  Status CreateDirectory(const std::filesystem::path& path) override;
  Status RemoveDirectory(const std::filesystem::path& path) override;
  Result<std::vector<std::string>> ListDirectory(const std::filesystem::path& path) override;
  Status SyncDirectory(const std::filesystem::path& path) override;
  Result<std::unique_ptr<FileLock>> LockFile(const std::filesystem::path& path) override;
  Result<std::unique_ptr<FilePins>> OpenPins(const std::filesystem::path& path) override;
  Status SyncFile(const std::filesystem::path& path) override;

 private:
  Status Hold() TAMIS_EXCLUDES(mutex_);
  // Gives `call` the file system to act on, unless `path` lies in a folder that is lost.
  template <class Call>
  auto Forward(const std::filesystem::path& path, const Call& call);
  // Does the same for a call that changes something.
  template <class Call>
  auto ForwardChange(const std::filesystem::path& path, const Call& call);
  [[gnu::cold]] Status LostError() const;

  const std::shared_ptr<FileSystem> base_;
  const std::filesystem::path directory_;
  std::atomic<bool> lost_ = false;
  std::atomic<bool> left_to_parent_ = false;

  mutable ForkSafeMutex mutex_;  // No code of the program's file system runs under it.
  std::shared_ptr<FileSystem> files_
      TAMIS_GUARDED_BY(mutex_);  // `base_`, or what holds the directory
  std::shared_ptr<FileLock> lock_ TAMIS_GUARDED_BY(mutex_);
  std::shared_ptr<FilePins> pins_ TAMIS_GUARDED_BY(mutex_);
};

}  // namespace tamis::internal
