#include "db/engine/recovery.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "db/jobs/cleaner.h"
#include "db/jobs/run_writer.h"
#include "db/log/log_replay.h"
#include "db/log/operation.h"
#include "db/store/file_names.h"
#include "db/store/folder.h"
#include "db/store/nameplate.h"
#include "db/tree/catalog.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

Edit NewDatabase(const Options& options) {
  Edit state;
  state.next_file_number = 1;
  state.next_family_id = kDefaultFamilyId + 1;
  state.families[kDefaultFamilyId] = {std::string(kDefaultFamilyName),
                                      options.family.value_or(FamilyOptions{})};
  return state;
}

Result<FileRef> OpenTable(Context& context, const Edit& state, uint64_t number) {
  const TableRecord& record = state.tables.at(number);
  const std::filesystem::path path = context.PathOf(FileType::kTable, number);
  const Result<std::shared_ptr<Table>> table = Table::Open(context, path, record.size);
  if (!table.ok()) return MissingIsCorruption(table.status());
  (*table)->SetLoadSequence(record.load_sequence);
  if ((*table)->file_id() != record.file_id || record.floor >= (*table)->end_key() ||
      (*table)->newest_sequence() > state.durable) {
    return Corruption(path, 0, "this is not the table that the manifest lists");
  }
  return FileRef{number, *table, record.floor};
}

// Applies a logged operation to a memstore that lies directly above `runs`.
void Redo(Context& context, Sequence sequence, Operation operation, Memstore& memstore,
          const Runs& runs) {
  std::string limit;
  if (operation.kind == Operation::Kind::kDeleteFrom) {
    operation.value = limit = std::max<std::string_view>(memstore.KeyLimit(), KeyLimit(runs));
  }
  if (operation.expiry != 0) context.time.AdvanceTo(1);
  memstore.Apply(sequence, operation);
}

// Gathers replayed writes in memstores, and writes those out within the memory budget.
class Rebuilder {
 public:
  Rebuilder(Context& context, Edit& state, std::map<uint32_t, Runs>& runs)
      : context_(context), state_(state), runs_(runs) {}

  Status Apply(Sequence sequence, const Operation& operation) {
    if (!state_.Awaits(operation.family, sequence)) return {};
    Memstore& memstore = memstores_.try_emplace(operation.family, context_.budget, 0).first->second;
    Redo(context_, sequence, operation, memstore, runs_[operation.family]);
    if (context_.budget.used(MemoryUse::kMemstores) >= context_.budget.limit() / 2)
      return FlushAll();
    return memstore.bytes() >= state_.families.at(operation.family).options.memstore_size
               ? Flush(operation.family)
               : Status();
  }

  Status FlushAll() {
    while (!memstores_.empty()) TAMIS_RETURN_IF_ERROR(Flush(memstores_.begin()->first));
    return {};
  }

  const std::vector<FileRef>& written() const { return written_; }

 private:
  Status Flush(uint32_t family) {
    const Memstore& memstore = memstores_.at(family);
    TAMIS_ASSIGN_OR_RETURN(
        const std::vector<FileRef> files,
        AddAsNewRun(context_, memstore, kAllVersions, family, state_, runs_[family]));
    written_.insert(written_.end(), files.begin(), files.end());
    state_.flushed[family] = std::max(state_.flushed[family], memstore.last_sequence());
    memstores_.erase(family);
    return {};
  }

  Context& context_;
  Edit& state_;
  std::map<uint32_t, Runs>& runs_;
  std::map<uint32_t, Memstore> memstores_;
  std::vector<FileRef> written_;
};

// Moves the logs' writes into tables, and gives `state` a new log in place of them.
Result<OpenedLogs> ReplaceLogsByTables(Context& context, Edit& state,
                                       std::map<uint32_t, Runs>& runs, Sequence last) {
  Rebuilder rebuilder(context, state, runs);
  const auto rebuild = [&]() -> Result<NewLog> {
    if (last > state.log_base) {
      const auto apply = [&](Sequence sequence, const Operation& operation) {
        return rebuilder.Apply(sequence, operation);
      };
      TAMIS_ASSIGN_OR_RETURN(last, ReplayLogs(context, state, apply));
      TAMIS_RETURN_IF_ERROR(rebuilder.FlushAll());
      context.Log(LogLevel::kInfo, "recovered ", last - state.log_base, " writes from the log");
    }
    return CreateLog(context);
  };
  Result<NewLog> log = rebuild();
  if (!log.ok()) {
    for (const FileRef& file : rebuilder.written()) RemoveUnlistedFile(context, file.table->path());
    return log.status();
  }
  state.logs = {{log->number, kMaxSequence}};
  state.durable = state.log_base = last;
  return OpenedLogs{std::move(*log)};
}

// Reads the logs' writes into `memstores`, and gives `state` a new log after those that have any.
Result<OpenedLogs> KeepLogs(Context& context, Edit& state, std::map<uint32_t, Runs>& runs,
                            Sequence last, MemstoreMap& memstores) {
  for (const auto& [number, limit] : state.logs) {
    if (last > state.durable)
      TAMIS_RETURN_IF_ERROR(context.folder.SyncFile(context.PathOf(FileType::kLog, number)));
  }
  const auto apply = [&](Sequence sequence, const Operation& operation) {
    RedoInMemory(context, state, runs, memstores, sequence, operation);
    return Status();
  };
  TAMIS_ASSIGN_OR_RETURN(const LogPosition end, ReplayLogsToPosition(context, state, apply));
  state.logs.erase(state.logs.upper_bound(end.log), state.logs.end());
  std::map<uint64_t, uint64_t> sizes;
  for (auto& [number, limit] : state.logs) {
    limit = std::min(limit, end.sequence);  // The new log uses the later sequences again.
    TAMIS_ASSIGN_OR_RETURN(sizes[number],
                           context.folder.FileSize(context.PathOf(FileType::kLog, number)));
  }
  TAMIS_ASSIGN_OR_RETURN(NewLog log, CreateLog(context));
  state.logs[log.number] = kMaxSequence;
  state.durable = end.sequence;
  context.Log(LogLevel::kWarning, "the disk is full, so ", end.sequence - state.log_base,
              " writes stay in the log until there is room to flush them");
  WarnIfOverBudget(context);
  return OpenedLogs{std::move(log), std::move(sizes), state.log_base};
}

enum class OldLogs : bool { kReplace, kKeep };

// After a failure it may be called again, since it starts from what the folder holds.
Result<Recovered> RecoverLocked(Context& context, const Options& options, OldLogs old_logs) {
  TAMIS_ASSIGN_OR_RETURN(Folder folder,
                         LookInside(context.folder, context.directory, options.create_if_missing));
  ManifestContents contents{NewDatabase(options), {}};
  Edit& state = contents.state;
  if (folder.has_manifest) {
    TAMIS_ASSIGN_OR_RETURN(contents, ReadManifest(context.folder, context.directory));
  } else {
    // First of all, so that a log or a table without a manifest always means damage.
    TAMIS_RETURN_IF_ERROR(Manifest(context, state).Close());
  }
  TAMIS_ASSIGN_OR_RETURN(auto runs, OpenTables(context, state));
  TAMIS_ASSIGN_OR_RETURN(const Sequence last, ReplayLogs(context, state, nullptr));
  TAMIS_RETURN_IF_ERROR(CheckNoLaterLog(context, state, folder.files));
  TAMIS_ASSIGN_OR_RETURN(const Nameplate nameplate,
                         ReadNameplate(context.folder, context.directory));
  // A number far beyond those given out is somebody else's, as in 20310101.log.
  constexpr uint64_t kMostUnrecordedNumbers = 100'000;
  std::erase_if(folder.files, [&](const NumberedFile& file) {
    return file.number >= state.next_file_number + kMostUnrecordedNumbers;
  });
  for (const NumberedFile& file : folder.files)
    state.next_file_number = std::max(state.next_file_number, file.number + 1);
  if (nameplate == Nameplate::kTheirs) {
    context.Log(
        LogLevel::kWarning, context.directory,
        " also holds a LevelDB or RocksDB database, which may delete the files of this one");
    // Any file that the manifest does not list may be theirs, so only our own logs are ever
    // removed.
    std::erase_if(folder.files, [&](const NumberedFile& file) {
      return file.type != FileType::kLog || !state.logs.contains(file.number);
    });
  }

  // What a crash left half written goes first, as it may have filled the disk. The sync settles
  // which manifest is the one.
  TAMIS_RETURN_IF_ERROR(context.folder.SyncDirectory(context.directory));
  std::vector<NumberedFile> pinned;
  const auto remove = [&](const NumberedFile& file) {
    if (const Result<bool> held = context.folder.lock().IsPinned(file.number);
        held.ok() && !*held) {
      RemoveUnlistedFile(context, context.PathOf(file.type, file.number));
    } else {
      pinned.push_back(file);
    }
  };
  for (const NumberedFile& file : folder.files) {
    if (!contents.ever_listed.contains(file.number)) remove(file);
  }
  if (nameplate == Nameplate::kMissing)
    TAMIS_RETURN_IF_ERROR(WriteNameplate(context.folder, context.directory));

  context.next_file_number = std::max(state.next_file_number, context.next_file_number.load());
  context.time.Resume(state.time, state.clock_lead);
  context.last_sequence = last;
  if (options.family) state.families[kDefaultFamilyId].options = *options.family;
  MemstoreMap memstores;
  TAMIS_ASSIGN_OR_RETURN(OpenedLogs logs, old_logs == OldLogs::kKeep
                                              ? KeepLogs(context, state, runs, last, memstores)
                                              : ReplaceLogsByTables(context, state, runs, last));
  context.last_sequence = state.durable;
  auto manifest = std::make_unique<Manifest>(context, state);
  TAMIS_RETURN_IF_ERROR(manifest->Commit({}));

  for (const NumberedFile& file : folder.files) {
    if (contents.ever_listed.contains(file.number) && !state.tables.contains(file.number) &&
        !state.logs.contains(file.number))
      remove(file);
  }
  return Recovered{std::move(manifest), std::move(state),     std::move(runs),
                   std::move(logs),     std::move(memstores), std::move(pinned)};
}

}  // namespace

Status ReplayIntoTables(Context& context, Edit& state, std::map<uint32_t, Runs>& runs,
                        const std::function<Status(const ReplayOperation&)>& replay) {
  Rebuilder rebuilder(context, state, runs);
  TAMIS_RETURN_IF_ERROR(replay(std::bind_front(&Rebuilder::Apply, &rebuilder)));
  return rebuilder.FlushAll();
}

Result<std::map<uint32_t, Runs>> OpenTables(Context& context, const Edit& state) {
  std::map<uint32_t, TreeChange> trees;
  for (const auto& [number, record] : state.tables) {
    TAMIS_ASSIGN_OR_RETURN(FileRef file, OpenTable(context, state, number));
    trees[record.family].placed.push_back({record.run, std::move(file)});
  }
  const auto overlap = [](const FileRef& a, const FileRef& b) { return a.limit() > b.smallest(); };
  std::map<uint32_t, Runs> runs;
  for (const auto& [family, tree] : trees) {
    runs[family] = ApplyChange({}, tree);
    for (const auto& run : runs[family]) {
      if (std::ranges::adjacent_find(run->files(), overlap) != run->files().end())
        return Corruption(context.directory / kManifestName, 0, "the tables of a run overlap");
    }
  }
  return runs;
}

Status CheckNoLaterLog(Context& context, const Edit& state,
                       const std::vector<NumberedFile>& files) {
  for (const auto& [type, number] : files) {
    if (type != FileType::kLog || (!state.logs.empty() && number <= state.logs.rbegin()->first))
      continue;
    const std::filesystem::path path = context.PathOf(type, number);
    Result<RecordReader> reader = RecordReader::Open(*context.file_system, path, LogId(number));
    // A crash during its creation may have left any header, and a live writer may have deleted it.
    const StatusCode code = reader.status().code();
    if (code == StatusCode::kCorruption || code == StatusCode::kUnsupportedVersion ||
        code == StatusCode::kNotFound)
      continue;
    TAMIS_RETURN_IF_ERROR(reader.status());
    TAMIS_ASSIGN_OR_RETURN(const std::optional<Record> record, reader->Next());
    if (!record) continue;
    const std::filesystem::path manifest = context.directory / kManifestName;
    TAMIS_ASSIGN_OR_RETURN(const uint64_t size, context.file_system->FileSize(manifest));
    return Corruption(
        manifest, size,
        Concat("it has lost its end: it does not list ", path, ", which holds writes"));
  }
  return {};
}

void RedoInMemory(Context& context, const Edit& state, std::map<uint32_t, Runs>& runs,
                  MemstoreMap& memstores, Sequence sequence, const Operation& operation) {
  if (!state.Awaits(operation.family, sequence)) return;
  std::shared_ptr<Memstore>& memstore = memstores[operation.family];
  if (memstore == nullptr) {
    const size_t share = context.budget.limit() / 2 / state.families.size();
    memstore = std::make_shared<Memstore>(
        context.budget, std::min(share, state.families.at(operation.family).options.memstore_size));
  }
  Redo(context, sequence, operation, *memstore, runs[operation.family]);
}

void WarnIfOverBudget(const Context& context) {
  if (context.budget.total() <= context.budget.limit()) return;
  context.Log(LogLevel::kWarning, "the memory_budget of ", context.budget.limit(),
              " bytes is exceeded, because ", context.budget.used(MemoryUse::kMemstores),
              " are needed for logged writes that no writer has flushed yet, and ",
              context.budget.used(MemoryUse::kMetadata), " for the metadata of tables");
}

Result<Recovered> Recover(Context& context, const Options& options) {
  TAMIS_RETURN_IF_ERROR(LockFolder(context.folder, context.directory, options.create_if_missing));
  auto reserve = std::make_unique<Reserve>(context, context.directory);
  std::optional<Recovered> recovered;
  const auto attempt = [&](OldLogs old_logs) -> Status {
    TAMIS_ASSIGN_OR_RETURN(recovered, RecoverLocked(context, options, old_logs));
    return {};
  };
  Status status = attempt(OldLogs::kReplace);
  if (status.code() == StatusCode::kNoSpace) {
    const Status kept =
        reserve->Draw(Reserve::Pieces::kNone, [&] { return attempt(OldLogs::kKeep); });
    // A file system of the program's own may lack SyncFile. The cause is still the full disk.
    const bool unsupported =
        kept.code() == StatusCode::kIoError || kept.code() == StatusCode::kNotFound;
    status = unsupported ? Error(StatusCode::kNoSpace, status.message(),
                                 "; keeping the logs failed: ", kept.message())
                         : kept;
  }
  TAMIS_RETURN_IF_ERROR(status);
  recovered->reserve = std::move(reserve);
  return std::move(*recovered);
}

}  // namespace tamis::internal
