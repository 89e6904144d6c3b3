// A repair writes new files beside the old, keeps the originals, and takes effect by replacing the
// manifest. Until then it has changed nothing. The tables that it may leave behind hold only what
// the old files do, so they mislead neither an open nor the next repair.
#include "tamis/repair.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "db/admin/checkpoint.h"
#include "db/admin/repair/census.h"
#include "db/admin/repair/originals.h"
#include "db/admin/repair/sequence_merge.h"
#include "db/admin/repair/table_salvage.h"
#include "db/admin/verify/diagnosis.h"
#include "db/admin/verify/log_salvage.h"
#include "db/engine/recovery.h"
#include "db/jobs/cleaner.h"
#include "db/store/folder.h"
#include "db/store/limits.h"
#include "db/store/nameplate.h"
#include "db/tree/catalog.h"
#include "db/tree/older_runs.h"
#include "util/error.h"

namespace tamis {
namespace internal {
namespace {

class Repair {
 public:
  Repair(Context& context, const FileLock& lock, const Diagnosis& found,
         const ProgressCallback& progress)
      : context_(context), lock_(lock), found_(found), progress_(progress) {
    report_.problems = found.problems.list();
    if (!found.files.empty()) first_new_ = std::max(first_new_, found.files.back().number + 1);
    context.next_file_number = first_new_;
    context.time.Resume(state_.time, state_.clock_lead);
    context.last_sequence = state_.durable;
  }

  Result<RepairReport> Run() && {
    if (Status status = Prepare(); !status.ok()) return Undo(std::move(status));
    Manifest manifest(context_, state_);
    if (Status status = manifest.Commit({}); !status.ok()) {
      // Only the rename that makes it take effect can have removed this.
      if (context_.file_system->FileSize(new_manifest_).ok()) return Undo(std::move(status));
      return Error(status.code(), status.message(),
                   "; the repair may have taken effect, as told in ",
                   report_.originals / kReportName);
    }
    if (const Status closed = manifest.Close(); !closed.ok())
      context_.Log(LogLevel::kWarning, closed.message());
    RemoveFiles([this](uint64_t number) { return !IsListed(number); });
    return std::move(report_);
  }

 private:
  struct Loss {
    uint64_t number;
    TableRecord record;
    SalvagedTable::Loss loss;
  };

  Status Prepare() {
    if (!found_.manifest.whole) {
      TAMIS_ASSIGN_OR_RETURN(state_, TakeCensus(context_, found_, report_.actions));
    }
    TAMIS_RETURN_IF_ERROR(SalvageTables());
    // The counters have yet to catch up with the tables.
    const Sequence durable = std::exchange(state_.durable, kMaxSequence);
    TAMIS_ASSIGN_OR_RETURN(runs_, OpenTables(context_, state_));
    state_.durable = durable;
    NameLosses();
    if (!found_.logs_replay) CatchUpWithTables();
    if (!found_.manifest.whole) TAMIS_RETURN_IF_ERROR(RebuildRuns());
    if (!found_.logs_replay) TAMIS_RETURN_IF_ERROR(ReplaceDamagedLogs());
    report_.actions.emplace_back(found_.manifest.whole
                                     ? "wrote the manifest afresh"
                                     : "rebuilt the manifest from the other files");

    state_.next_file_number = context_.next_file_number;
    if (const std::optional<std::string_view> flaw = state_.Flaw())
      return Error(StatusCode::kCorruption, "the files of ", context_.directory,
                   " give no manifest that an open would accept: ", *flaw);

    std::vector<std::string> leaving{std::string(kManifestName)};
    for (const auto& [type, number] : found_.files) {
      if (!IsListed(number)) leaving.push_back(FileName(type, number));
    }
    TAMIS_ASSIGN_OR_RETURN(report_.originals, NextOriginalsFolder(context_));
    TAMIS_RETURN_IF_ERROR(KeepOriginals(context_, leaving, report_));
    TAMIS_ASSIGN_OR_RETURN(const auto file,
                           context_.file_system->CreateFile(new_manifest_, WriteMode::kPlain));
    return file->Close();
  }

  // Gives back the room that it took, which may be what it lacked.
  Status Undo(Status cause) const {
    RemoveFiles([this](uint64_t number) { return number >= first_new_; });
    RemoveUnlistedFile(context_, new_manifest_);
    if (!report_.originals.empty()) RemoveFolder(context_, report_.originals);
    return cause;
  }

  Status SalvageTables() {
    for (const uint64_t number : found_.damaged_tables) {
      const auto listed = state_.tables.extract(number);
      if (listed.empty()) continue;
      const TableRecord& record = listed.mapped();
      TAMIS_ASSIGN_OR_RETURN(
          SalvagedTable salvaged,
          SalvageTable(context_, number, record, state_.families.at(record.family)));
      for (SalvagedTable::Loss& loss : salvaged.losses)
        losses_.push_back({number, record, std::move(loss)});
      const std::string name = FileName(FileType::kTable, number);
      if (const FileRef& file = salvaged.file; file.table != nullptr) {
        state_.tables[file.number] = RecordOf(record.family, record.run, file);
        report_.actions.push_back(Concat("salvaged ", salvaged.losses.empty() ? "all" : "part",
                                         " of ", name, " into ", file.table->path().filename()));
      } else {
        report_.actions.push_back(Concat("salvaged nothing of ", name));
      }
      if (found_.manifest.whole) Advance(record.size);
    }
    return {};
  }

  void NameLosses() {
    for (const auto& [number, record, loss] : losses_) {
      const OlderRuns older(runs_[record.family], found_.manifest.whole ? record.run : UINT64_MAX);
      const bool beneath = std::ranges::any_of(older.runs(), [&keys = loss.keys](const auto& run) {
        return !run->Overlapping(keys).empty();
      });
      report_.ranges.push_back({state_.families.at(record.family).name, loss.keys,
                                beneath || loss.exposes_rows, FileName(FileType::kTable, number)});
    }
    if (found_.manifest.whole) return;
    // Nothing tells whether a table is missing, or is one that a crash kept from being deleted.
    for (const auto& [id, family] : state_.families)
      report_.ranges.push_back({family.name, {}, true, std::string(kManifestName)});
  }

  void CatchUpWithTables() {
    Sequence last = std::max(state_.durable, state_.log_base);
    for (const auto& [family, flushed] : state_.flushed) last = std::max(last, flushed);
    for (const auto& [family, runs] : runs_) {
      for (const auto& run : runs) {
        if (run->has_expiring_rows()) context_.time.AdvanceTo(1);
        for (const FileRef& file : run->files())
          last = std::max(last, file.table->newest_sequence());
      }
    }
    context_.last_sequence = last;
  }

  Status RebuildRuns() {
    state_.tables.clear();
    for (auto& [family, runs] : runs_) {
      std::vector<FileRef> files;
      for (const auto& run : runs)
        files.insert(files.end(), run->files().begin(), run->files().end());
      TAMIS_ASSIGN_OR_RETURN(
          files, MergeBySequence(context_, family, state_.families.at(family), std::move(files),
                                 [this](uint64_t bytes) { Advance(bytes); }));
      const TreeChange change = TreeChange::NewRun(files);
      for (const auto& [run, file] : change.placed)
        state_.tables[file.number] = RecordOf(family, run, file);
      runs = ApplyChange({}, change);
    }
    return {};
  }

  // The writes get new sequences, above those of every table.
  Status ReplaceDamagedLogs() {
    const Edit logged = state_;
    Problems problems(context_.directory);
    SalvagedLogs salvaged;
    const Sequence before = context_.last_sequence;
    const auto replay = [&](const ReplayOperation& apply) -> Status {
      const auto renumber = [&](Sequence sequence, const Operation& operation) {
        if (!logged.Awaits(operation.family, sequence) || operation.kind == Operation::Kind::kLoad)
          return Status();
        return apply(++context_.last_sequence, operation);
      };
      TAMIS_ASSIGN_OR_RETURN(salvaged, SalvageLogs(context_, logged, renumber, problems));
      return problems.Obstacle();
    };
    TAMIS_RETURN_IF_ERROR(ReplayIntoTables(context_, state_, runs_, replay));
    report_.actions.push_back(
        Concat("moved the writes of the logs into tables: ", context_.last_sequence - before));

    // A lost write may have been to any key.
    std::set<std::pair<uint32_t, uint64_t>> named;
    for (const LogGap& gap : salvaged.gaps) {
      for (const auto& [id, family] : logged.families) {
        if (!logged.Awaits(id, gap.last) || !named.emplace(id, gap.log).second) continue;
        report_.ranges.push_back(
            {family.name,
             {},
             true,
             gap.log == 0 ? std::string(kManifestName) : FileName(FileType::kLog, gap.log)});
      }
    }
    TAMIS_ASSIGN_OR_RETURN(NewLog log, CreateLog(context_));
    state_.logs = {{log.number, kMaxSequence}};
    state_.durable = state_.log_base = std::max(context_.last_sequence.load(), salvaged.last);
    return log.writer.Close();
  }

  bool IsListed(uint64_t number) const {
    return state_.tables.contains(number) || state_.logs.contains(number);
  }

  // What stays, as a reader has it or the removal fails, goes at the next open.
  void RemoveFiles(const std::function<bool(uint64_t)>& unwanted) const {
    const auto files = ListNumberedFiles(*context_.file_system, context_.directory);
    if (!files.ok()) return;
    for (const auto& [type, number] : *files) {
      if (!unwanted(number)) continue;
      if (const Result<bool> pinned = lock_.IsPinned(number); pinned.ok() && !*pinned)
        RemoveUnlistedFile(context_, context_.PathOf(type, number));
    }
  }

  void Advance(uint64_t bytes) {
    done_ = std::min(done_ + bytes, found_.totals.bytes);
    if (progress_) progress_({found_.totals.bytes + done_, 2 * found_.totals.bytes});
  }

  Context& context_;
  const FileLock& lock_;
  const Diagnosis& found_;
  const ProgressCallback& progress_;
  const std::filesystem::path new_manifest_ = context_.directory / kNewManifestName;
  Edit state_ = found_.manifest.state;
  uint64_t first_new_ = std::max<uint64_t>(state_.next_file_number, 1);  // of its own files
  std::map<uint32_t, Runs> runs_;
  std::vector<Loss> losses_;
  RepairReport report_;
  uint64_t done_ = 0;
};

// An error if what it finds is not for a repair to mend.
Result<Diagnosis> DiagnoseForRepair(Context& context, const ProgressCallback& progress) {
  TAMIS_ASSIGN_OR_RETURN(Diagnosis found, Diagnose(context, progress, {}));
  TAMIS_RETURN_IF_ERROR(found.problems.Obstacle());
  if (found.problems.size() > 0) {
    TAMIS_ASSIGN_OR_RETURN(const Nameplate nameplate,
                           ReadNameplate(context.folder, context.directory));
    if (nameplate == Nameplate::kTheirs) {
      return InvalidArgument(context.directory,
                             " also holds a LevelDB or RocksDB database, whose files a repair "
                             "would take away; move those out first, with ",
                             kNameplateName);
    }
  }
  TAMIS_ASSIGN_OR_RETURN(const bool ours, HoldsRemains(context, found));
  if (found.manifest.whole || ours) return found;
  return Error(StatusCode::kCorruption, "nothing in ", context.directory,
               " can be read as a Tamis database, so there is nothing to salvage");
}

// The check is the first half of the progress.
Result<RepairReport> RepairFolder(Context& context, const ProgressCallback& progress) {
  const std::filesystem::path lock_path = context.directory / kLockName;
  // Taking the lock would make its file, which is a change.
  if (context.file_system->FileSize(lock_path).status().code() == StatusCode::kNotFound) {
    TAMIS_ASSIGN_OR_RETURN(const Diagnosis unlocked, DiagnoseForRepair(context, nullptr));
    if (unlocked.problems.size() == 0) {
      if (progress) progress({});
      return RepairReport();
    }
  }
  TAMIS_RETURN_IF_ERROR(context.folder.Lock());
  const auto first_half = [&](const Progress& check) {
    if (progress) progress({check.done, 2 * check.total});
  };
  TAMIS_ASSIGN_OR_RETURN(const Diagnosis found, DiagnoseForRepair(context, first_half));
  RepairReport report;
  if (found.problems.size() > 0) {
    TAMIS_ASSIGN_OR_RETURN(report, Repair(context, context.folder.lock(), found, progress).Run());
  }
  if (progress) progress({2 * found.totals.bytes, 2 * found.totals.bytes});
  return report;
}

}  // namespace
}  // namespace internal

Result<RepairReport> RepairDatabase(const std::filesystem::path& path, const Options& options,
                                    const ProgressCallback& progress) {
  TAMIS_RETURN_IF_ERROR(internal::CheckOptions(options));
  if (options.read_only) return internal::InvalidArgument("a repair cannot be read-only");
  TAMIS_ASSIGN_OR_RETURN(std::filesystem::path directory,
                         internal::AbsoluteFolder(path, "database"));
  Options plain = options;
  plain.map_log = false;
  internal::Context context(std::move(directory), plain, internal::Executor::NewThreaded());
  return internal::RepairFolder(context, progress);
}

}  // namespace tamis
