#include "db/checkpoint.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

#include "db/compaction/table_output.h"
#include "db/folder.h"
#include "db/version/janitor.h"
#include "db/version/manifest.h"
#include "util/error.h"
#include "util/memory/buffer.h"

namespace tamis::internal {
namespace {

Status FillFolder(Context& source, Context& target, const Moment& moment) {
  target.next_file_number = source.next_file_number.load();
  target.time.AdvanceTo(source.time.Now());
  Edit state;
  state.next_family_id = moment.next_family_id;
  state.durable = state.log_base = target.last_sequence = moment.sequence;
  for (const auto& [family, view] : moment.families) {
    const uint32_t id = family->id();
    state.families[id] = {family->name(), family->options()};
    for (const auto& run : view->runs) {
      for (const FileRef& file : run->files()) {
        TAMIS_RETURN_IF_ERROR(
            LinkOrCopy(source, file.table->path(), target.PathOf(FileType::kTable, file.number)));
        state.tables[file.number] = RecordOf(id, run->id(), file);
      }
    }
    Runs runs = view->runs;
    for (const auto& memstore : std::views::reverse(view->memstores)) {
      TAMIS_RETURN_IF_ERROR(
          AddAsNewRun(target, *memstore, moment.sequence, id, state, runs).status());
    }
  }
  state.next_file_number = target.next_file_number;
  state.time = target.time.latest();
  TAMIS_ASSIGN_OR_RETURN(const auto lock, target.file_system->CreateFile(
                                              target.directory / kLockName, WriteMode::kPlain));
  TAMIS_RETURN_IF_ERROR(lock->Close());
  return Manifest(target, state).Close();
}

}  // namespace

void RemoveFolder(const Context& source, const std::filesystem::path& directory) {
  const Result<std::vector<std::string>> names = source.file_system->ListDirectory(directory);
  if (!names.ok()) return;
  for (const std::string& name : *names) RemoveUnlistedFile(source, directory / name);
  if (const Status removed = source.file_system->RemoveDirectory(directory); !removed.ok())
    source.Log(LogLevel::kWarning, removed.message());
}

Status LinkOrCopy(Context& source, const std::filesystem::path& from,
                  const std::filesystem::path& to) {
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
    TAMIS_RETURN_IF_ERROR(
        file.Read(offset, bytes.Reset(std::min(kCopySize, size - offset)), reads));
    TAMIS_RETURN_IF_ERROR(copy->Append(bytes.view()));
  }
  TAMIS_RETURN_IF_ERROR(copy->Sync());
  return copy->Close();
}

Status WriteCheckpoint(Context& source, const Moment& moment,
                       const std::filesystem::path& directory) {
  FileSystem& file_system = *source.file_system;
  const Result<std::vector<std::string>> present = file_system.ListDirectory(directory);
  if (!present.ok() && present.status().code() != StatusCode::kNotFound) return present.status();
  if (present.ok() && !present->empty())
    return InvalidArgument("cannot make a checkpoint at ", directory, ": the folder is not empty");

  // The smallest budget, so that the new tables' filters are not kept.
  Context target(directory.parent_path() / Concat(".tamis-checkpoint-", source.executor->Random()),
                 {.memory_budget = size_t{256} << 10,
                  .file_system = source.file_system,
                  .clock = source.clock,
                  .logger = source.logger},
                 source.executor);
  Status status = CreateDirectories(file_system, target.directory);
  if (status.ok()) status = FillFolder(source, target, moment);
  if (status.ok()) status = file_system.RenameFile(target.directory, directory);
  if (status.ok()) return file_system.SyncDirectory(directory.parent_path());
  RemoveFolder(source, target.directory);
  return status;
}

}  // namespace tamis::internal
