#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tamis/file_system.h"
#include "tests/support/files.h"

namespace tamis::test {

enum class FileOp : uint8_t {
  kOpen,
  kRead,
  kCreate,
  kAppend,
  kSync,
  kClose,
  kSize,
  kRemove,
  kRename,
  kCreateDirectory,
  kListDirectory,
  kSyncDirectory,
  kLock,
  kLink,
  kRemoveDirectory,
  kOpenPins,
  kWillRead,
};

struct FileCall {
  FileOp op;
  std::filesystem::path path;
  // For a call on a writable file: how much of it a sync has covered.
  uint64_t synced_bytes = 0;

  bool Is(FileOp other, std::string_view suffix = "") const {
    return op == other && path.native().ends_with(suffix);
  }
};

// Passes calls on to another file system, counts them, and lets a test fail or hold any of them.
// It must outlive the files that it opens.
class WatchedFileSystem final : public FileSystem {
 public:
  // Runs before each call, on the caller's thread and under no lock, so it may block. An error
  // takes the place of the call, except that a failed append first writes half of its bytes.
  using Interceptor = std::function<Status(const FileCall&)>;

  explicit WatchedFileSystem(std::shared_ptr<FileSystem> base = FileSystem::Default());

  // Replaces the interceptor. Null lets every call through.
  void Intercept(Interceptor interceptor);
  // Intercepts so that `op` fails with `code` on every path that ends in `suffix`.
  void Fail(FileOp op, std::string suffix, StatusCode code);

  // Since the last ResetCounts(), failed calls included.
  uint64_t calls() const;
  uint64_t calls(FileOp op, std::string_view suffix = "") const;
  // Those that reads returned, appends wrote or hints named.
  uint64_t bytes(FileOp op, std::string_view suffix = "") const;
  // Syncs of a file whose earlier sync had failed.
  uint64_t syncs_retried() const;
  size_t most_readable_files() const;
  void ResetCounts();

  // Open now, for reading or writing.
  size_t open_files() const;

  // Reads `folder` between calls, which gives what the death of the process would leave.
  FolderImage Photograph(const std::filesystem::path& folder);

  Result<std::unique_ptr<ReadableFile>> OpenFile(const std::filesystem::path& path) override;
  Result<std::unique_ptr<WritableFile>> CreateFile(const std::filesystem::path& path,
                                                   WriteMode mode) override;
  Result<uint64_t> FileSize(const std::filesystem::path& path) override;
  Status RemoveFile(const std::filesystem::path& path) override;
  Status RenameFile(const std::filesystem::path& from, const std::filesystem::path& to) override;
  Status CreateDirectory(const std::filesystem::path& path) override;
  Result<std::vector<std::string>> ListDirectory(const std::filesystem::path& path) override;
  Status SyncDirectory(const std::filesystem::path& path) override;
  Result<std::unique_ptr<FileLock>> LockFile(const std::filesystem::path& path) override;
  Status LinkFile(const std::filesystem::path& from, const std::filesystem::path& to) override;
  Status RemoveDirectory(const std::filesystem::path& path) override;
  Result<std::unique_ptr<FilePins>> OpenPins(const std::filesystem::path& path) override;

 private:
  class Readable;
  class Writable;
  using Tally = std::map<std::pair<FileOp, std::string>, uint64_t>;

  // Counts the call and asks the interceptor.
  Status Admit(const FileCall& call);
  // Does `action` if the call is admitted.
  template <class Action>
  auto Forward(const FileCall& call, const Action& action) -> decltype(action());
  void CountBytes(FileOp op, const std::filesystem::path& path, uint64_t count);
  uint64_t Sum(const Tally& tally, FileOp op, std::string_view suffix) const;

  const std::shared_ptr<FileSystem> base_;
  // Shared by calls on `base_`, and exclusive for a photograph.
  std::shared_mutex stillness_;

  mutable std::mutex mutex_;  // guards the rest
  std::shared_ptr<const Interceptor> interceptor_;
  Tally calls_;
  Tally bytes_;
  uint64_t total_calls_ = 0;
  uint64_t syncs_retried_ = 0;
  size_t readable_files_ = 0;
  size_t most_readable_files_ = 0;
  size_t writable_files_ = 0;
};

// The error that an interceptor gives. Like a real one, it names the path.
Status InjectedError(StatusCode code, const FileCall& call);

}  // namespace tamis::test
