#include "tests/support/watched_file_system.h"

#include <algorithm>
#include <span>

namespace tamis::test {

Status InjectedError(StatusCode code, const FileCall& call) {
  return {code, call.path.string() + ": injected failure"};
}

template <class Action>
auto WatchedFileSystem::Forward(const FileCall& call, const Action& action) -> decltype(action()) {
  if (Status refusal = Admit(call); !refusal.ok()) return refusal;
  const std::shared_lock moving(stillness_);
  return action();
}

class WatchedFileSystem::Readable final : public ReadableFile {
 public:
  Readable(WatchedFileSystem& owner, std::filesystem::path path, std::unique_ptr<ReadableFile> file)
      : owner_(owner), path_(std::move(path)), file_(std::move(file)) {
    const std::scoped_lock lock(owner_.mutex_);
    owner_.most_readable_files_ = std::max(owner_.most_readable_files_, ++owner_.readable_files_);
  }

  ~Readable() override {
    const std::scoped_lock lock(owner_.mutex_);
    --owner_.readable_files_;
  }

  Result<size_t> Read(uint64_t offset, std::span<char> buffer) const override {
    Result<size_t> count =
        owner_.Forward({FileOp::kRead, path_}, [&] { return file_->Read(offset, buffer); });
    if (count.ok()) owner_.CountBytes(FileOp::kRead, path_, *count);
    return count;
  }

  Result<uint64_t> Size() const override {
    return owner_.Forward({FileOp::kSize, path_}, [&] { return file_->Size(); });
  }

  // It cannot fail, so it is not a call for an interceptor.
  void WillRead(uint64_t offset, uint64_t size) const override {
    owner_.CountBytes(FileOp::kWillRead, path_, size);
    file_->WillRead(offset, size);
  }

 private:
  WatchedFileSystem& owner_;
  const std::filesystem::path path_;
  const std::unique_ptr<ReadableFile> file_;
};

class WatchedFileSystem::Writable final : public WritableFile {
 public:
  Writable(WatchedFileSystem& owner, std::filesystem::path path, std::unique_ptr<WritableFile> file)
      : owner_(owner), path_(std::move(path)), file_(std::move(file)) {
    const std::scoped_lock lock(owner_.mutex_);
    ++owner_.writable_files_;
  }

  ~Writable() override { Release(); }

  Status Append(std::string_view bytes) override {
    Status refusal = owner_.Admit(Call(FileOp::kAppend));
    if (!refusal.ok()) bytes = bytes.substr(0, bytes.size() / 2);
    const std::shared_lock moving(owner_.stillness_);
    if (Status appended = file_->Append(bytes); !appended.ok()) return appended;
    size_ += bytes.size();
    owner_.CountBytes(FileOp::kAppend, path_, bytes.size());
    return refusal;
  }

  Status Sync() override {
    if (sync_failed_) {
      const std::scoped_lock lock(owner_.mutex_);
      ++owner_.syncs_retried_;
    }
    Status synced = owner_.Forward(Call(FileOp::kSync), [&] { return file_->Sync(); });
    if (synced.ok()) {
      synced_bytes_ = size_;
    } else {
      sync_failed_ = true;
    }
    return synced;
  }

  // As with close(2), the descriptor is gone whatever the outcome.
  Status Close() override {
    if (file_ == nullptr) return {};
    Status closed = owner_.Forward(Call(FileOp::kClose), [&] { return file_->Close(); });
    Release();
    return closed;
  }

 private:
  FileCall Call(FileOp op) const { return {op, path_, synced_bytes_}; }

  void Release() {
    if (file_ == nullptr) return;
    const std::shared_lock moving(owner_.stillness_);
    file_.reset();
    const std::scoped_lock lock(owner_.mutex_);
    --owner_.writable_files_;
  }

  WatchedFileSystem& owner_;
  const std::filesystem::path path_;
  std::unique_ptr<WritableFile> file_;
  uint64_t size_ = 0;
  uint64_t synced_bytes_ = 0;
  bool sync_failed_ = false;
};

WatchedFileSystem::WatchedFileSystem(std::shared_ptr<FileSystem> base) : base_(std::move(base)) {}

void WatchedFileSystem::Intercept(Interceptor interceptor) {
  const std::scoped_lock lock(mutex_);
  interceptor_ = interceptor ? std::make_shared<Interceptor>(std::move(interceptor)) : nullptr;
}

void WatchedFileSystem::Fail(FileOp op, std::string suffix, StatusCode code) {
  Intercept([op, suffix = std::move(suffix), code](const FileCall& call) {
    return call.Is(op, suffix) ? InjectedError(code, call) : Status();
  });
}

Status WatchedFileSystem::Admit(const FileCall& call) {
  std::shared_ptr<const Interceptor> interceptor;
  {
    const std::scoped_lock lock(mutex_);
    ++total_calls_;
    ++calls_[{call.op, call.path}];
    interceptor = interceptor_;
  }
  return interceptor ? (*interceptor)(call) : Status();
}

void WatchedFileSystem::CountBytes(FileOp op, const std::filesystem::path& path, uint64_t count) {
  const std::scoped_lock lock(mutex_);
  bytes_[{op, path}] += count;
}

uint64_t WatchedFileSystem::Sum(const Tally& tally, FileOp op, std::string_view suffix) const {
  const std::scoped_lock lock(mutex_);
  uint64_t sum = 0;
  for (const auto& [call, count] : tally) {
    if (call.first == op && call.second.ends_with(suffix)) sum += count;
  }
  return sum;
}

uint64_t WatchedFileSystem::calls() const {
  const std::scoped_lock lock(mutex_);
  return total_calls_;
}

uint64_t WatchedFileSystem::calls(FileOp op, std::string_view suffix) const {
  return Sum(calls_, op, suffix);
}

uint64_t WatchedFileSystem::bytes(FileOp op, std::string_view suffix) const {
  return Sum(bytes_, op, suffix);
}

uint64_t WatchedFileSystem::syncs_retried() const {
  const std::scoped_lock lock(mutex_);
  return syncs_retried_;
}

size_t WatchedFileSystem::most_readable_files() const {
  const std::scoped_lock lock(mutex_);
  return most_readable_files_;
}

void WatchedFileSystem::ResetCounts() {
  const std::scoped_lock lock(mutex_);
  calls_.clear();
  bytes_.clear();
  total_calls_ = 0;
  syncs_retried_ = 0;
  most_readable_files_ = readable_files_;
}

size_t WatchedFileSystem::open_files() const {
  const std::scoped_lock lock(mutex_);
  return readable_files_ + writable_files_;
}

FolderImage WatchedFileSystem::Photograph(const std::filesystem::path& folder) {
  const std::scoped_lock still(stillness_);
  return ReadFolder(folder);
}

Result<std::unique_ptr<ReadableFile>> WatchedFileSystem::OpenFile(
    const std::filesystem::path& path) {
  auto file = Forward({FileOp::kOpen, path}, [&] { return base_->OpenFile(path); });
  if (file.ok()) *file = std::make_unique<Readable>(*this, path, std::move(*file));
  return file;
}

Result<std::unique_ptr<WritableFile>> WatchedFileSystem::CreateFile(
    const std::filesystem::path& path, WriteMode mode) {
  auto file = Forward({FileOp::kCreate, path}, [&] { return base_->CreateFile(path, mode); });
  if (file.ok()) *file = std::make_unique<Writable>(*this, path, std::move(*file));
  return file;
}

Result<uint64_t> WatchedFileSystem::FileSize(const std::filesystem::path& path) {
  return Forward({FileOp::kSize, path}, [&] { return base_->FileSize(path); });
}

Status WatchedFileSystem::RemoveFile(const std::filesystem::path& path) {
  return Forward({FileOp::kRemove, path}, [&] { return base_->RemoveFile(path); });
}

Status WatchedFileSystem::RenameFile(const std::filesystem::path& from,
                                     const std::filesystem::path& to) {
  return Forward({FileOp::kRename, from}, [&] { return base_->RenameFile(from, to); });
}

Status WatchedFileSystem::CreateDirectory(const std::filesystem::path& path) {
  return Forward({FileOp::kCreateDirectory, path}, [&] { return base_->CreateDirectory(path); });
}

Result<std::vector<std::string>> WatchedFileSystem::ListDirectory(
    const std::filesystem::path& path) {
  return Forward({FileOp::kListDirectory, path}, [&] { return base_->ListDirectory(path); });
}

Status WatchedFileSystem::SyncDirectory(const std::filesystem::path& path) {
  return Forward({FileOp::kSyncDirectory, path}, [&] { return base_->SyncDirectory(path); });
}

Result<std::unique_ptr<FileLock>> WatchedFileSystem::LockFile(const std::filesystem::path& path) {
  return Forward({FileOp::kLock, path}, [&] { return base_->LockFile(path); });
}

Status WatchedFileSystem::LinkFile(const std::filesystem::path& from,
                                   const std::filesystem::path& to) {
  return Forward({FileOp::kLink, from}, [&] { return base_->LinkFile(from, to); });
}

Status WatchedFileSystem::RemoveDirectory(const std::filesystem::path& path) {
  return Forward({FileOp::kRemoveDirectory, path}, [&] { return base_->RemoveDirectory(path); });
}

Result<std::unique_ptr<FilePins>> WatchedFileSystem::OpenPins(const std::filesystem::path& path) {
  return Forward({FileOp::kOpenPins, path}, [&] { return base_->OpenPins(path); });
}

}  // namespace tamis::test
