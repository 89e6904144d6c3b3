#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tamis/file_system.h"
#include "tests/support/random.h"
#include "tests/support/simulated_disk.h"
#include "tests/support/watched_file_system.h"

namespace tamis::test {

// What becomes of one call.
struct SimulatedFault {
  enum class Kind : uint8_t {
    kNone,
    kIoError,       // EIO
    kNoSpace,       // ENOSPC
    kTooManyFiles,  // EMFILE
    kDeath,         // the process dies in the call
    kIgnored,       // a sync reports success and does nothing
  };
  // What the call has done all the same.
  enum class Effect : uint8_t {
    kNothing,
    kAll,
    // An append is short. A sync or a close loses unsynced pages, which stay readable for now.
    kPart,
    kPartAndEvict,  // and they do not
  };

  Kind kind = Kind::kNone;
  Effect effect = Effect::kNothing;
};

// One process's access to a SimulatedDisk. One thread uses it, and it must outlive its files.
class SimulatedFileSystem final : public FileSystem {
 public:
  // Runs before each call of a living process. It may copy the disk, and run other processes.
  using Interceptor = std::function<SimulatedFault(const FileCall&)>;

  explicit SimulatedFileSystem(std::shared_ptr<SimulatedDisk> disk, uint64_t seed = 1)
      : disk_(std::move(disk)), random_(seed) {}

  void Intercept(Interceptor interceptor) { interceptor_ = std::move(interceptor); }
  // Releases its files, locks and pins. Every later call fails and changes nothing.
  void Kill();

  bool dead() const { return dead_; }
  // Calls that met a fault or a full disk. So many that the engine must be looping are thrown.
  uint64_t failures() const { return failures_; }
  // Calls that would create, change, sync or remove something.
  uint64_t changes() const { return changes_; }
  // Appends to, and syncs of, a file whose sync had failed.
  uint64_t uses_after_failed_sync() const { return uses_after_failed_sync_; }
  size_t open_files() const { return openings_.size(); }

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
  // It counts as a call of the kind FileOp::kSyncDirectory, as it does through a wrapper.
  Status SyncFile(const std::filesystem::path& path) override;

 private:
  class Handle;
  class Readable;
  class Writable;
  class Locks;
  enum class Expect : uint8_t { kFile, kDirectory, kEither };

  SimulatedFault Admit(const FileCall& call);
  Status Report(SimulatedFault::Kind kind, const FileCall& call);
  // Does `action`, which takes effect whole or not at all, as the interceptor says.
  template <class Action>
  auto Perform(const FileCall& call, const Action& action) -> decltype(action());

  Result<std::shared_ptr<Inode>> Resolve(const std::filesystem::path& path, Expect expect) const;
  Result<std::shared_ptr<Inode>> FindOrCreateFile(const std::filesystem::path& path);
  // Null removes the name.
  Status SetEntry(const std::filesystem::path& path, std::shared_ptr<Inode> inode);

  const std::shared_ptr<SimulatedDisk> disk_;
  Random random_;
  Interceptor interceptor_;
  std::vector<const Opening*> openings_;
  bool dead_ = false;
  uint64_t failures_ = 0;
  uint64_t changes_ = 0;
  uint64_t uses_after_failed_sync_ = 0;
};

// Whether a crash after such a call can leave anything else than a crash before it.
bool ChangesDisk(FileOp op);

}  // namespace tamis::test
