#include "db/engine.h"

#include <array>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "db/checkpoint.h"
#include "db/folder.h"
#include "db/limits.h"
#include "db/report.h"
#include "util/error.h"

namespace tamis::internal {

Result<Db> Engine::Open(const std::filesystem::path& path, const Options& options,
                        std::shared_ptr<Executor> executor) {
  TAMIS_RETURN_IF_ERROR(CheckOptions(options));
  TAMIS_ASSIGN_OR_RETURN(std::filesystem::path directory, AbsoluteFolder(path, "database"));
  auto context = std::make_shared<Context>(std::move(directory), options, std::move(executor));
  if (options.read_only) {
    TAMIS_ASSIGN_OR_RETURN(FrozenState frozen, Freeze(*context));
    return Db(std::make_shared<Engine>(context, std::move(frozen)));
  }
  TAMIS_ASSIGN_OR_RETURN(Recovered recovered, Recover(*context, options));
  return Db(std::make_shared<Engine>(context, std::move(recovered)));
}

Engine::Upkeep::Upkeep(Engine& engine, NewLog log)
    : logs(engine.context(), *engine.manifest_, engine.janitor_, std::move(log)),
      writer(engine.context(), engine.catalog_, logs),
      flusher(engine.context(), engine.catalog_, logs, writer),
      compactor(engine.context(), engine.catalog_, writer),
      status_keeper(engine.context(), engine.catalog_, [&engine] { return engine.Health(); }) {}

Engine::Engine(std::shared_ptr<Context> context, Recovered recovered)
    : context_(std::move(context)),
      lock_(std::move(recovered.lock)),
      manifest_(std::move(recovered.manifest)),
      janitor_(*context_, *manifest_, lock_.get()),
      catalog_(*context_, *manifest_, janitor_, recovered.state, std::move(recovered.runs)) {
  Upkeep& upkeep = upkeep_.emplace(*this, std::move(recovered.log));
  context_->flush.Bind([&upkeep] { return upkeep.flusher.Step(); });
  context_->compaction.Bind([&upkeep] { return upkeep.compactor.Step(); });
  context_->pace_check.Bind([&upkeep] { return upkeep.compactor.CheckPace(); });
  // No caller may be waiting for a chore, so only the logger can tell of its failure.
  const auto reported = [this](Status status) {
    if (!status.ok()) context_->Log(LogLevel::kWarning, status.message(), "; will try again");
    return status;
  };
  context_->spare_log.Bind([&upkeep, reported] { return reported(upkeep.logs.PrepareSpare()); });
  context_->cleanup.Bind([this, reported] { return reported(janitor_.Sweep()); });
  upkeep.status_keeper.Start();
  WatchPaging();
  for (const NumberedFile& file : recovered.pinned) janitor_.Discard(file);
  if (!recovered.state.tables.empty()) context_->pace_check.Wake();
}

Engine::Engine(std::shared_ptr<Context> context, FrozenState frozen)
    : context_(std::move(context)),
      pins_(std::move(frozen.pins)),
      manifest_(std::make_unique<Manifest>(*context_, Edit())),
      janitor_(*context_, *manifest_, nullptr),
      catalog_(*context_, *manifest_, janitor_, frozen.state, std::move(frozen.runs)) {
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    if (const auto& memstore = frozen.memstores[family->id()]) family->ReplaceMemstore(memstore);
  }
  WatchPaging();
}

void Engine::WatchPaging() {
  context_->paging_notice.Bind(PagingNotice(*context_, catalog_));
  context_->cache.on_filter_paging = [&notice = context_->paging_notice] { notice.Wake(); };
  if (context_->cache.filter_evictions() > 0) context_->paging_notice.Wake();
}

Snapshot Engine::NewSnapshot(const Engine* engine) {
  if (engine == nullptr) return Snapshot(nullptr);
  Context& context = engine->context();
  return Snapshot(std::make_shared<SnapshotPin>(
      std::shared_ptr<SnapshotList>(engine->context_, &context.snapshots), context.last_sequence));
}

Result<std::optional<Sequence>> Engine::SequenceOf(const Snapshot& snapshot) const {
  if (snapshot.pin_ == nullptr || !snapshot.pin_->IsIn(context_->snapshots)) {
    return InvalidArgument(
        "the snapshot was moved from, or belongs to another database or an earlier open");
  }
  return std::optional(snapshot.pin_->sequence());
}

Status Engine::ReadOnlyError() const {
  if (context_->closing) return Closed();
  return Error(StatusCode::kReadOnly, context_->directory, " was opened read-only");
}

Status Engine::DropFamily(FamilyState& family) {
  TAMIS_RETURN_IF_ERROR(CheckWritable());
  TAMIS_RETURN_IF_ERROR(upkeep_->writer.DropFamily(family));
  // Its merges hold its files, and writers may be stalled on its account.
  context_->compaction.Wake();
  context_->cleanup.Wake();
  return {};
}

Status Engine::Flush(FamilyState& family) {
  TAMIS_RETURN_IF_ERROR(CheckWritable());
  return upkeep_->flusher.Flush(family);
}

Status Engine::Compact(FamilyState& family, const KeyRange& range,
                       const ProgressCallback& progress) {
  TAMIS_RETURN_IF_ERROR(Flush(family));
  TAMIS_RETURN_IF_ERROR(upkeep_->compactor.Compact(family, range, progress));
  return context_->cleanup.RunUntilIdle();
}

// A run must be newer than every memstore's rows, so those are flushed: once beside the writers,
// and then with them paused. Only a write that was admitted before the pause can call for another
// round.
Status Engine::CommitLoad(FamilyState& family, const std::vector<FileRef>& files) {
  if (files.empty()) return Write({{}, 0, std::array{&family}}, /*sync=*/true);
  TAMIS_RETURN_IF_ERROR(Flush(family));
  ++family.pauses;
  Result<bool> committed = false;
  while (committed.ok() && !*committed) {
    const Status flushed = Flush(family);
    committed = flushed.ok() ? upkeep_->writer.CommitLoad(family, files) : flushed;
  }
  --family.pauses;
  context_->executor->Notify();
  TAMIS_RETURN_IF_ERROR(committed.status());
  janitor_.Spare(files);
  context_->WatchPace();
  context_->compaction.Wake();
  return {};
}

Status Engine::Checkpoint(const std::filesystem::path& path) {
  TAMIS_ASSIGN_OR_RETURN(const std::filesystem::path directory, AbsoluteFolder(path, "checkpoint"));
  const std::shared_lock busy(context_->file_work);
  if (context_->closing) return Closed();
  return WriteCheckpoint(*context_, upkeep_ ? upkeep_->writer.Capture() : catalog_.Capture(),
                         directory);
}

Status Engine::WaitForIdle() {
  if (!upkeep_) return {};
  TAMIS_RETURN_IF_ERROR(upkeep_->compactor.Settle());
  return context_->cleanup.RunUntilIdle();
}

Status Engine::Health() {
  if (!upkeep_) return {};
  TAMIS_RETURN_IF_ERROR(upkeep_->logs.Health());
  for (Task* task :
       {&context_->flush, &context_->compaction, &context_->spare_log, &context_->cleanup}) {
    TAMIS_RETURN_IF_ERROR(task->status());
  }
  return upkeep_->compactor.Damage();
}

Status Engine::Close() {
  const MutexLock lock(close_mutex_);
  if (std::exchange(closed_, true)) return close_status_;
  // The memstores may have the only sound copy of some writes.
  const Status sound = upkeep_ ? upkeep_->writer.AwaitSoundLog() : Status();
  context_->closing = true;
  context_->executor->Notify();
  const std::unique_lock still(context_->file_work);
  context_->executor->Shutdown();
  if (upkeep_) {
    upkeep_->status_keeper.BeforeClose();
    upkeep_->compactor.Close();
    close_status_ = upkeep_->writer.Close();
    // The log repeats its old failure. What the caller can mend is why it was not replaced.
    if (!close_status_.ok() && !sound.ok()) {
      close_status_ = Error(sound.code(), close_status_.message(),
                            "; replacing the log failed: ", sound.message());
    }
  } else {
    catalog_.DetachAll();
  }
  context_->epochs.Drain();
  context_->descriptors.Close();
  context_->cache.Close();
  if (upkeep_) {
    for (const Status& status : {janitor_.Sweep(/*even_if_held=*/true), manifest_->Close()}) {
      if (close_status_.ok()) close_status_ = status;
    }
    upkeep_->status_keeper.AfterClose(close_status_);
  }
  lock_.reset();
  pins_.reset();
  return close_status_;
}

}  // namespace tamis::internal
