#include "tests/support/simulated_file_system.h"

#include <algorithm>
#include <cerrno>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include "util/error.h"

namespace tamis::test {
namespace {

using FaultKind = SimulatedFault::Kind;
using FaultEffect = SimulatedFault::Effect;

constexpr uint64_t kMostFailures = 10'000;
constexpr uint64_t kMostPreallocated = 4000;

Status SimulatedError(int number, const std::filesystem::path& path) {
  const StatusCode code = number == ENOENT   ? StatusCode::kNotFound
                          : number == ENOSPC ? StatusCode::kNoSpace
                                             : StatusCode::kIoError;
  return internal::Error(code, path, ": ", std::generic_category().message(number));
}

}  // namespace

bool ChangesDisk(FileOp op) {
  return op != FileOp::kOpen && op != FileOp::kRead && op != FileOp::kSize &&
         op != FileOp::kClose && op != FileOp::kListDirectory && op != FileOp::kOpenPins;
}

SimulatedFault SimulatedFileSystem::Admit(const FileCall& call) {
  if (dead_) return {FaultKind::kDeath};
  if (ChangesDisk(call.op)) ++changes_;
  return interceptor_ ? interceptor_(call) : SimulatedFault();
}

Status SimulatedFileSystem::Report(FaultKind kind, const FileCall& call) {
  if (kind == FaultKind::kNone || kind == FaultKind::kIgnored) return {};
  if (++failures_ > kMostFailures) throw std::logic_error("the engine retries without end");
  if (kind == FaultKind::kDeath) Kill();
  return SimulatedError(kind == FaultKind::kNoSpace        ? ENOSPC
                        : kind == FaultKind::kTooManyFiles ? EMFILE
                                                           : EIO,
                        call.path);
}

template <class Action>
auto SimulatedFileSystem::Perform(const FileCall& call, const Action& action)
    -> decltype(action()) {
  const SimulatedFault fault = Admit(call);
  if (fault.kind == FaultKind::kNone) return action();
  if (fault.effect == FaultEffect::kAll) static_cast<void>(action());
  return Report(fault.kind, call);
}

void SimulatedFileSystem::Kill() {
  dead_ = true;
  for (const Opening* opening : openings_) std::erase(disk_->openings(), opening);
  openings_.clear();
}

class SimulatedFileSystem::Handle {
 public:
  Handle(SimulatedFileSystem& owner, std::filesystem::path path, std::shared_ptr<Inode> inode)
      : owner_(owner), path_(std::move(path)), opening_{std::move(inode), false, {}} {
    owner_.openings_.push_back(&opening_);
    owner_.disk_->openings().push_back(&opening_);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

 protected:
  ~Handle() { Release(); }

  void Release() {
    std::erase(owner_.openings_, &opening_);
    std::erase(owner_.disk_->openings(), &opening_);
  }
  SimulatedBytes& bytes() const { return opening_.inode->bytes; }

  SimulatedFileSystem& owner_;
  const std::filesystem::path path_;
  Opening opening_;
};

class SimulatedFileSystem::Readable final : public ReadableFile, Handle {
 public:
  using Handle::Handle;

  Result<size_t> Read(uint64_t offset, std::span<char> buffer) const override {
    return owner_.Perform({FileOp::kRead, path_},
                          [&]() -> Result<size_t> { return bytes().Read(offset, buffer); });
  }

  Result<uint64_t> Size() const override {
    return owner_.Perform({FileOp::kSize, path_},
                          [&]() -> Result<uint64_t> { return bytes().size(); });
  }
};

class SimulatedFileSystem::Writable final : public WritableFile, Handle {
 public:
  Writable(SimulatedFileSystem& owner, std::filesystem::path path, std::shared_ptr<Inode> inode,
           WriteMode mode)
      : Handle(owner, std::move(path), std::move(inode)), mode_(mode) {}

  Status Append(std::string_view data) override {
    if (sync_failed_) ++owner_.uses_after_failed_sync_;
    const FileCall call{FileOp::kAppend, path_, synced_bytes_};
    auto [kind, effect] = owner_.Admit(call);
    size_t count = data.size();
    if (kind != FaultKind::kNone && effect != FaultEffect::kAll)
      count = effect == FaultEffect::kNothing || count == 0 ? 0 : owner_.random_.Below(count);
    if (const uint64_t room = owner_.disk_->room(); count > room) {
      count = room;
      if (kind == FaultKind::kNone) kind = FaultKind::kNoSpace;
    }
    bytes().Append(data.substr(0, count));
    if ((mode_ == WriteMode::kLog || mode_ == WriteMode::kMappedLog) && count > 0 &&
        bytes().size() == bytes().cached().size())
      bytes().Preallocate(bytes().size() + owner_.random_.Below(kMostPreallocated));
    return owner_.Report(kind, call);
  }

  Status Sync() override {
    if (sync_failed_) ++owner_.uses_after_failed_sync_;
    const FileCall call{FileOp::kSync, path_, synced_bytes_};
    const SimulatedFault fault = owner_.Admit(call);
    if (fault.kind == FaultKind::kNone || fault.effect == FaultEffect::kAll) bytes().Sync();
    Status status = Conclude(fault, call);
    sync_failed_ |= !status.ok() && !owner_.dead_;
    if (status.ok()) synced_bytes_ = bytes().cached().size();
    return status;
  }

  Status Close() override {
    const FileCall call{FileOp::kClose, path_, synced_bytes_};
    const SimulatedFault fault = owner_.Admit(call);
    if (fault.kind == FaultKind::kNone) bytes().Preallocate(0);
    Release();
    return Conclude(fault, call);
  }

 private:
  Status Conclude(SimulatedFault fault, const FileCall& call) {
    const bool evict = fault.effect == FaultEffect::kPartAndEvict;
    if (evict || fault.effect == FaultEffect::kPart) bytes().FailWriteBack(owner_.random_);
    if (evict) bytes().Evict();
    return owner_.Report(fault.kind, call);
  }

  const WriteMode mode_;
  uint64_t synced_bytes_ = 0;
  bool sync_failed_ = false;
};

// Asking about pins and changing them count as calls of the kind FileOp::kOpenPins.
class SimulatedFileSystem::Locks final : public FileLock, public FilePins, Handle {
 public:
  using Handle::Handle;

  bool TryLock() {
    opening_.locked = !AnyOpening([](const Opening& other) { return other.locked; });
    return opening_.locked;
  }

  Result<bool> IsPinned(uint64_t number) const override {
    return owner_.Perform({FileOp::kOpenPins, path_}, [&]() -> Result<bool> {
      return AnyOpening([&](const Opening& other) {
        for (const auto& [first, end, pinned] : other.pins | std::views::reverse) {
          if (first <= number && number < end) return pinned;
        }
        return false;
      });
    });
  }

  Result<bool> IsInPlace() const override { return owner_.disk_->Find(path_) == opening_.inode; }

  Status Pin(uint64_t first, uint64_t end) override { return Set({first, end, true}); }
  Status Unpin(uint64_t first, uint64_t end) override { return Set({first, end, false}); }

 private:
  bool AnyOpening(const std::function<bool(const Opening&)>& test) const {
    return std::ranges::any_of(owner_.disk_->openings(), [&](const Opening* other) {
      return other->inode == opening_.inode && test(*other);
    });
  }

  Status Set(Opening::PinChange change) {
    return owner_.Perform({FileOp::kOpenPins, path_}, [&] {
      if (change.first == 0 || change.first >= change.end || change.end > kEnd)
        return SimulatedError(EINVAL, path_);
      opening_.pins.push_back(change);
      return Status();
    });
  }
};

Result<std::shared_ptr<Inode>> SimulatedFileSystem::Resolve(const std::filesystem::path& path,
                                                            Expect expect) const {
  std::shared_ptr<Inode> inode = disk_->Find(path);
  if (inode == nullptr) return SimulatedError(ENOENT, path);
  if (expect == Expect::kFile && inode->directory) return SimulatedError(EISDIR, path);
  if (expect == Expect::kDirectory && !inode->directory) return SimulatedError(ENOTDIR, path);
  return inode;
}

Status SimulatedFileSystem::SetEntry(const std::filesystem::path& path,
                                     std::shared_ptr<Inode> inode) {
  TAMIS_ASSIGN_OR_RETURN(const auto parent, Resolve(path.parent_path(), Expect::kDirectory));
  parent->directory->Change({{path.filename(), std::move(inode)}});
  return {};
}

Result<std::shared_ptr<Inode>> SimulatedFileSystem::FindOrCreateFile(
    const std::filesystem::path& path) {
  if (disk_->Find(path) == nullptr)
    TAMIS_RETURN_IF_ERROR(SetEntry(path, std::make_shared<Inode>()));
  return Resolve(path, Expect::kFile);
}

Result<std::unique_ptr<ReadableFile>> SimulatedFileSystem::OpenFile(
    const std::filesystem::path& path) {
  return Perform({FileOp::kOpen, path}, [&]() -> Result<std::unique_ptr<ReadableFile>> {
    TAMIS_ASSIGN_OR_RETURN(auto inode, Resolve(path, Expect::kFile));
    return {std::make_unique<Readable>(*this, path, std::move(inode))};
  });
}

Result<std::unique_ptr<WritableFile>> SimulatedFileSystem::CreateFile(
    const std::filesystem::path& path, WriteMode mode) {
  return Perform({FileOp::kCreate, path}, [&]() -> Result<std::unique_ptr<WritableFile>> {
    TAMIS_ASSIGN_OR_RETURN(auto inode, FindOrCreateFile(path));
    inode->bytes.Truncate();
    return {std::make_unique<Writable>(*this, path, std::move(inode), mode)};
  });
}

Result<uint64_t> SimulatedFileSystem::FileSize(const std::filesystem::path& path) {
  return Perform({FileOp::kSize, path}, [&]() -> Result<uint64_t> {
    TAMIS_ASSIGN_OR_RETURN(const auto inode, Resolve(path, Expect::kEither));
    return inode->bytes.size();
  });
}

Status SimulatedFileSystem::RemoveFile(const std::filesystem::path& path) {
  return Perform({FileOp::kRemove, path}, [&]() -> Status {
    TAMIS_RETURN_IF_ERROR(Resolve(path, Expect::kFile).status());
    return SetEntry(path, nullptr);
  });
}

Status SimulatedFileSystem::RenameFile(const std::filesystem::path& from,
                                       const std::filesystem::path& to) {
  return Perform({FileOp::kRename, from}, [&]() -> Status {
    TAMIS_ASSIGN_OR_RETURN(const auto inode, Resolve(from, Expect::kEither));
    if (const std::shared_ptr<Inode> replaced = disk_->Find(to)) {
      if (replaced == inode) return {};
      TAMIS_RETURN_IF_ERROR(
          Resolve(to, inode->directory ? Expect::kDirectory : Expect::kFile).status());
      if (replaced->directory && !replaced->directory->entries().empty())
        return SimulatedError(ENOTEMPTY, to);
    }
    if (from.parent_path() != to.parent_path()) {
      TAMIS_RETURN_IF_ERROR(SetEntry(to, inode));
      return SetEntry(from, nullptr);
    }
    disk_->Find(to.parent_path())
        ->directory->Change({{from.filename(), nullptr}, {to.filename(), inode}});
    return {};
  });
}

Status SimulatedFileSystem::LinkFile(const std::filesystem::path& from,
                                     const std::filesystem::path& to) {
  return Perform({FileOp::kLink, to}, [&]() -> Status {
    TAMIS_ASSIGN_OR_RETURN(auto inode, Resolve(from, Expect::kFile));
    if (disk_->Find(to) != nullptr) return SimulatedError(EEXIST, to);
    return SetEntry(to, std::move(inode));
  });
}

Status SimulatedFileSystem::CreateDirectory(const std::filesystem::path& path) {
  return Perform({FileOp::kCreateDirectory, path}, [&]() -> Status {
    if (disk_->Find(path) != nullptr) return {};
    const auto inode = std::make_shared<Inode>();
    inode->directory.emplace();
    return SetEntry(path, inode);
  });
}

Status SimulatedFileSystem::RemoveDirectory(const std::filesystem::path& path) {
  return Perform({FileOp::kRemoveDirectory, path}, [&]() -> Status {
    TAMIS_ASSIGN_OR_RETURN(const auto inode, Resolve(path, Expect::kDirectory));
    if (!inode->directory->entries().empty()) return SimulatedError(ENOTEMPTY, path);
    return SetEntry(path, nullptr);
  });
}

Result<std::vector<std::string>> SimulatedFileSystem::ListDirectory(
    const std::filesystem::path& path) {
  return Perform({FileOp::kListDirectory, path}, [&]() -> Result<std::vector<std::string>> {
    TAMIS_ASSIGN_OR_RETURN(const auto inode, Resolve(path, Expect::kDirectory));
    // Backward, since nothing may count on a sorted listing.
    const auto names = inode->directory->entries() | std::views::keys | std::views::reverse;
    return std::vector<std::string>(names.begin(), names.end());
  });
}

Status SimulatedFileSystem::SyncDirectory(const std::filesystem::path& path) {
  return Perform({FileOp::kSyncDirectory, path}, [&]() -> Status {
    TAMIS_ASSIGN_OR_RETURN(const auto inode, Resolve(path, Expect::kDirectory));
    inode->directory->Sync();
    return {};
  });
}

Status SimulatedFileSystem::SyncFile(const std::filesystem::path& path) {
  return Perform({FileOp::kSyncDirectory, path}, [&]() -> Status {
    TAMIS_ASSIGN_OR_RETURN(const auto inode, Resolve(path, Expect::kFile));
    // The size is synced too, so the zeros that were set aside at the end are now part of the file.
    inode->bytes.Append(std::string(inode->bytes.size() - inode->bytes.cached().size(), '\0'));
    inode->bytes.Sync();
    inode->bytes.Evict();
    return {};
  });
}

Result<std::unique_ptr<FileLock>> SimulatedFileSystem::LockFile(const std::filesystem::path& path) {
  return Perform({FileOp::kLock, path}, [&]() -> Result<std::unique_ptr<FileLock>> {
    TAMIS_ASSIGN_OR_RETURN(auto inode, FindOrCreateFile(path));
    auto lock = std::make_unique<Locks>(*this, path, std::move(inode));
    if (!lock->TryLock()) return internal::Error(StatusCode::kLocked, path, " is held");
    return {std::move(lock)};
  });
}

Result<std::unique_ptr<FilePins>> SimulatedFileSystem::OpenPins(const std::filesystem::path& path) {
  return Perform({FileOp::kOpenPins, path}, [&]() -> Result<std::unique_ptr<FilePins>> {
    TAMIS_ASSIGN_OR_RETURN(auto inode, Resolve(path, Expect::kFile));
    return {std::make_unique<Locks>(*this, path, std::move(inode))};
  });
}

}  // namespace tamis::test
