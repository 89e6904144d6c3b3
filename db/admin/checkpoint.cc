#include "db/admin/checkpoint.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "db/jobs/cleaner.h"
#include "db/jobs/run_writer.h"
#include "db/store/folder.h"
#include "db/store/manifest.h"
#include "db/store/nameplate.h"
#include "util/error.h"
#include "util/memory/buffer.h"
#include "util/posix/system.h"

namespace tamis::internal {
namespace {

// A new ext4 file system has this in its root, and counts as empty all the same.
constexpr std::string_view kLostAndFound = "lost+found";

class CheckpointWriter {
 public:
  CheckpointWriter(Context& source, const Moment& moment, const ProgressCallback& progress,
                   const std::stop_token& stop)
      : source_(source), files_(source.folder), moment_(moment), progress_(progress), stop_(stop) {
    for (const auto& [family, view] : moment.families) {
      for (const auto& run : view->runs) total_ += run->bytes();
      for (const auto& memstore : view->memstores)
        total_ += memstore_sizes_.emplace_back(memstore->bytes());
    }
  }

  Status Write(std::filesystem::path directory) {
    TAMIS_RETURN_IF_ERROR(Report(0));
    const Result<std::vector<std::string>> names = files_.ListDirectory(directory);
    if (names.status().code() == StatusCode::kNotFound) {
      while (directory.filename() == ".") directory = directory.parent_path();
      TAMIS_RETURN_IF_ERROR(BuildBeside(directory));
    } else {
      TAMIS_RETURN_IF_ERROR(CheckEmpty(directory, names));
      const bool replaceable = names->empty() && RenameCanReplace(directory);
      TAMIS_RETURN_IF_ERROR(replaceable ? BuildBeside(directory) : BuildInPlace(directory));
    }
    if (progress_) progress_({total_, total_});
    return {};
  }

 private:
  static Status CheckEmpty(const std::filesystem::path& directory,
                           const Result<std::vector<std::string>>& names,
                           std::string_view own = {}) {
    TAMIS_RETURN_IF_ERROR(names.status());
    if (std::ranges::all_of(
            *names, [&](const std::string& name) { return name == kLostAndFound || name == own; }))
      return {};
    return InvalidArgument("cannot make a checkpoint at ", directory, ": the folder is not empty");
  }

  Status BuildBeside(const std::filesystem::path& directory) {
    const std::filesystem::path scratch =
        directory.parent_path() / Concat(".tamis-checkpoint-", source_.executor->Random());
    Status status = CreateDirectories(files_, scratch);
    if (status.ok()) status = CreateLockFile(scratch);
    if (status.ok()) status = Fill(scratch);
    if (status.ok()) status = files_.RenameFile(scratch, directory);
    if (status.ok()) return files_.SyncDirectory(directory.parent_path());
    if (!forked()) RemoveFolder(source_, scratch);
    return status;
  }

  // The lock keeps out a writer, and another checkpoint, which would mix their files with these.
  Status BuildInPlace(const std::filesystem::path& directory) {
    TAMIS_RETURN_IF_ERROR(CreateDirectories(files_, directory));
    TAMIS_ASSIGN_OR_RETURN(const auto lock, files_.LockFile(directory / kLockName));
    TAMIS_RETURN_IF_ERROR(CheckEmpty(directory, files_.ListDirectory(directory), kLockName));
    Status status = Fill(directory);
    if (!status.ok() && !forked()) Empty(directory);
    return status;
  }

  // The manifest goes first, so that no crash leaves one without its tables, and the lock goes
  // last.
  void Empty(const std::filesystem::path& directory) {
    const Status removed = files_.RemoveFile(directory / kManifestName);
    if (!removed.ok() && removed.code() != StatusCode::kNotFound) return;
    const Result<std::vector<std::string>> names = files_.ListDirectory(directory);
    if (!names.ok() || !files_.SyncDirectory(directory).ok()) return;
    for (const std::string& name : *names) {
      if (name != kLostAndFound && name != kLockName) RemoveUnlistedFile(source_, directory / name);
    }
    RemoveUnlistedFile(source_, directory / kLockName);
  }

  Status CreateLockFile(const std::filesystem::path& directory) {
    TAMIS_ASSIGN_OR_RETURN(const auto lock,
                           files_.CreateFile(directory / kLockName, WriteMode::kPlain));
    return lock->Close();
  }

  Status Fill(const std::filesystem::path& directory) {
    // The smallest budget, so that the new tables' filters are not kept.
    Context target(directory,
                   {.memory_budget = size_t{256} << 10,
                    .file_system = source_.file_system,
                    .clock = source_.clock,
                    .logger = source_.logger},
                   source_.executor);
    TAMIS_RETURN_IF_ERROR(WriteNameplate(files_, directory));
    target.next_file_number = source_.next_file_number.load();
    const uint64_t now = source_.time.Now();
    target.time.Resume(now, source_.time.lead());
    Edit state;
    state.next_family_id = moment_.next_family_id;
    state.durable = state.log_base = target.last_sequence = moment_.sequence;
    for (const auto& [family, view] : moment_.families)
      TAMIS_RETURN_IF_ERROR(AddFamily(target, *family, *view, state));
    state.next_file_number = target.next_file_number;
    state.time = target.time.latest();
    state.clock_lead = target.time.lead();
    TAMIS_RETURN_IF_ERROR(files_.SyncDirectory(directory));
    return Manifest(target, state).Close();
  }

  Status AddFamily(Context& target, const FamilyState& family, const View& view, Edit& state) {
    const uint32_t id = family.id();
    state.families[id] = {family.name(), family.options()};
    for (const auto& run : view.runs) {
      for (const FileRef& file : run->files()) {
        const auto on_copied = [&](uint64_t bytes) {
          return Report(std::min(bytes, file.table->size()));
        };
        TAMIS_RETURN_IF_ERROR(LinkOrCopy(source_, file.table->path(),
                                         target.PathOf(FileType::kTable, file.number), on_copied));
        state.tables[file.number] = RecordOf(id, run->id(), file);
        TAMIS_RETURN_IF_ERROR(Advance(file.table->size()));
      }
    }
    Runs runs = view.runs;
    for (const auto& memstore : std::views::reverse(view.memstores)) {
      TAMIS_RETURN_IF_ERROR(
          AddAsNewRun(target, *memstore, moment_.sequence, id, state, runs).status());
      TAMIS_RETURN_IF_ERROR(Advance(memstore_sizes_[memstores_done_++]));
    }
    return {};
  }

  Status Advance(uint64_t bytes) {
    done_ += bytes;
    return Report(0);
  }

  // `more` bytes of the next part are done.
  Status Report(uint64_t more) const {
    if (progress_) progress_({done_ + more, total_});
    if (forked()) return source_.folder.ForkError();
    return stop_.stop_requested() ? Cancelled() : Status();
  }

  // The callback has forked, and this is the child. The files are the parent's.
  bool forked() const { return source_.forks != forks_at_start_; }

  Context& source_;
  const uint32_t forks_at_start_ = source_.forks;
  FileSystem& files_;
  const Moment& moment_;
  const ProgressCallback& progress_;
  const std::stop_token& stop_;
  std::vector<uint64_t> memstore_sizes_;  // as they were at the start, since some go on growing
  size_t memstores_done_ = 0;
  uint64_t total_ = 0;
  uint64_t done_ = 0;
};

}  // namespace

void RemoveFolder(const Context& source, const std::filesystem::path& directory) {
  const Result<std::vector<std::string>> names = source.file_system->ListDirectory(directory);
  if (!names.ok()) return;
  for (const std::string& name : *names) RemoveUnlistedFile(source, directory / name);
  if (const Status removed = source.file_system->RemoveDirectory(directory); !removed.ok())
    source.Log(LogLevel::kWarning, removed.message());
}

Status LinkOrCopy(Context& source, const std::filesystem::path& from,
                  const std::filesystem::path& to,
                  const std::function<Status(uint64_t)>& on_copied) {
  constexpr uint64_t kCopySize = uint64_t{256} << 10;
  FileSystem& file_system = *source.file_system;
  if (source.closing) return Closed();
  if (file_system.LinkFile(from, to).ok()) return {};
  // A link may have been made in spite of the error, and creating would then empty the file.
  if (Status removed = file_system.RemoveFile(to);
      !removed.ok() && removed.code() != StatusCode::kNotFound)
    return removed;
  TAMIS_ASSIGN_OR_RETURN(const uint64_t size, file_system.FileSize(from));
  TAMIS_ASSIGN_OR_RETURN(const auto copy, file_system.CreateFile(to, WriteMode::kPlain));
  const CachedFile file(source.descriptors, from);
  Buffer bytes;
  Counters reads;
  for (uint64_t offset = 0; offset < size; offset += bytes.size()) {
    if (source.closing) return Closed();
    if (on_copied) TAMIS_RETURN_IF_ERROR(on_copied(offset));
    TAMIS_RETURN_IF_ERROR(
        file.Read(offset, bytes.Reset(std::min(kCopySize, size - offset)), reads));
    TAMIS_RETURN_IF_ERROR(copy->Append(bytes.view()));
  }
  TAMIS_RETURN_IF_ERROR(copy->Sync());
  return copy->Close();
}

Status WriteCheckpoint(Context& source, const Moment& moment,
                       const std::filesystem::path& directory, const ProgressCallback& progress,
                       const std::stop_token& stop) {
  return CheckpointWriter(source, moment, progress, stop).Write(directory);
}

}  // namespace tamis::internal
