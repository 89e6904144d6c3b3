#include "db/store/own_folder.h"

#include <utility>

#include "db/file_names.h"
#include "util/descriptor_cache.h"
#include "util/error.h"
#include "util/posix/descriptor.h"
#include "util/posix/system.h"

namespace tamis::internal {
namespace {

namespace fs = std::filesystem;

// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the caller holds the status
const Status& OutcomeOfCall(const Status& status) { return status; }
template <class T>
const Status& OutcomeOfCall(const Result<T>& result) {
  return result.status();
}

}  // namespace

OwnFolder::OwnFolder(std::shared_ptr<FileSystem> base, fs::path directory)
    : base_(base != nullptr ? std::move(base) : FileSystem::Default()),
      directory_(std::move(directory)),
      files_(base_) {}

// A call that found no descriptor has done nothing, so even a sync may be made again.
template <class Call>
auto OwnFolder::Forward(const fs::path& path, const Call& call) {
  using Outcome = decltype(call(*base_));
  if (IsWithin(path, directory_)) {
    if (Status status = Check(); !status.ok()) return Outcome(std::move(status));
  }
  std::shared_ptr<FileSystem> files;
  {
    const MutexLock lock(mutex_);
    files = files_;
  }
  for (;;) {
    Outcome outcome = call(*files);
    if (!IsOutOfDescriptors(OutcomeOfCall(outcome)) || !DescriptorCache::ShrinkAll())
      return outcome;
  }
}

Status OwnFolder::Hold() {
  TAMIS_ASSIGN_OR_RETURN(
      std::shared_ptr<FileSystem> held,
      Forward(directory_, [&](FileSystem& files) { return files.HoldDirectory(directory_); }));
  const MutexLock lock(mutex_);
  if (held != nullptr) files_.swap(held);
  return {};
}

Status OwnFolder::Lock() {
  TAMIS_RETURN_IF_ERROR(Hold());
  TAMIS_ASSIGN_OR_RETURN(std::unique_ptr<FileLock> taken, LockFile(directory_ / kLockName));
  const MutexLock lock(mutex_);
  lock_ = std::move(taken);
  return {};
}

Status OwnFolder::Share() {
  TAMIS_RETURN_IF_ERROR(Hold());
  Result<std::unique_ptr<FilePins>> opened = OpenPins(directory_ / kLockName);
  if (!opened.ok())
    return opened.status().code() == StatusCode::kNotFound ? Status() : opened.status();
  const MutexLock lock(mutex_);
  pins_ = std::move(*opened);
  return {};
}

const FileLock& OwnFolder::lock() const {
  const MutexLock lock(mutex_);
  return *lock_;
}

FilePins* OwnFolder::pins() const {
  const MutexLock lock(mutex_);
  return pins_.get();
}

void OwnFolder::Release() {
  const MutexLock lock(mutex_);
  lock_.reset();
  pins_.reset();
  files_ = base_;
}

Status OwnFolder::Check() {
  const MutexLock lock(mutex_);
  if (!lost_ && (lock_ != nullptr || pins_ != nullptr)) {
    TAMIS_ASSIGN_OR_RETURN(const bool in_place,
                           lock_ != nullptr ? lock_->IsInPlace() : pins_->IsInPlace());
    if (!in_place) lost_ = true;
  }
  return status();
}

Status OwnFolder::LostError() const {
  return Error(StatusCode::kIoError, "the folder ", directory_, " or its ", kLockName,
               " was removed or replaced while the database was open; open it again");
}

Result<std::unique_ptr<ReadableFile>> OwnFolder::OpenFile(const fs::path& path) {
  auto file = Forward(path, [&](FileSystem& files) { return files.OpenFile(path); });
  if (files_may_go_ && file.status().code() == StatusCode::kNotFound &&
      path.extension() == ".sst") {
    return Error(StatusCode::kClosed, path,
                 " has been deleted by the writer since the fork; "
                 "open the database read-only in this process");
  }
  return file;
}

Result<std::unique_ptr<WritableFile>> OwnFolder::CreateFile(const fs::path& path, WriteMode mode) {
  return Forward(path, [&](FileSystem& files) { return files.CreateFile(path, mode); });
}

Result<uint64_t> OwnFolder::FileSize(const fs::path& path) {
  return Forward(path, [&](FileSystem& files) { return files.FileSize(path); });
}

Status OwnFolder::RemoveFile(const fs::path& path) {
  return Forward(path, [&](FileSystem& files) { return files.RemoveFile(path); });
}

Status OwnFolder::RenameFile(const fs::path& from, const fs::path& to) {
  return Forward(from, [&](FileSystem& files) { return files.RenameFile(from, to); });
}

Status OwnFolder::LinkFile(const fs::path& from, const fs::path& to) {
  return Forward(from, [&](FileSystem& files) { return files.LinkFile(from, to); });
}

Status OwnFolder::CreateDirectory(const fs::path& path) {
  return Forward(path, [&](FileSystem& files) { return files.CreateDirectory(path); });
}

Status OwnFolder::RemoveDirectory(const fs::path& path) {
  return Forward(path, [&](FileSystem& files) { return files.RemoveDirectory(path); });
}

Result<std::vector<std::string>> OwnFolder::ListDirectory(const fs::path& path) {
  return Forward(path, [&](FileSystem& files) { return files.ListDirectory(path); });
}

Status OwnFolder::SyncDirectory(const fs::path& path) {
  return Forward(path, [&](FileSystem& files) { return files.SyncDirectory(path); });
}

Result<std::unique_ptr<FileLock>> OwnFolder::LockFile(const fs::path& path) {
  return Forward(path, [&](FileSystem& files) { return files.LockFile(path); });
}

Result<std::unique_ptr<FilePins>> OwnFolder::OpenPins(const fs::path& path) {
  return Forward(path, [&](FileSystem& files) { return files.OpenPins(path); });
}

Status OwnFolder::SyncFile(const fs::path& path) {
  return Forward(path, [&](FileSystem& files) { return files.SyncFile(path); });
}

}  // namespace tamis::internal
