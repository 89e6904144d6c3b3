#include "db/engine/engine.h"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <tuple>
#include <utility>

#include "db/admin/checkpoint.h"
#include "db/engine/report.h"
#include "db/store/folder.h"
#include "db/store/limits.h"
#include "util/error.h"

namespace tamis::internal {

Result<Db> Engine::Open(const std::filesystem::path& path, const Options& options,
                        std::shared_ptr<Executor> executor) {
  TAMIS_RETURN_IF_ERROR(CheckOptions(options));
  TAMIS_ASSIGN_OR_RETURN(std::filesystem::path directory, AbsoluteFolder(path, "database"));
  auto context = std::make_shared<Context>(std::move(directory), options, std::move(executor));
  std::shared_ptr<Engine> engine;
  if (options.read_only) {
    TAMIS_ASSIGN_OR_RETURN(FrozenState frozen, Freeze(*context));
    engine = std::make_shared<Engine>(context, std::move(frozen));
  } else {
    // Now, so that no later call can find that it needs a thread and cannot have one.
    TAMIS_RETURN_IF_ERROR(context->executor->Start());
    TAMIS_ASSIGN_OR_RETURN(Recovered recovered, Recover(*context, options));
    engine = std::make_shared<Engine>(context, std::move(recovered));
  }
  engine->fork_hook_.emplace([inherited = engine.get()] { inherited->BecomeInherited(); });
  return Db(engine);
}

Engine::Upkeep::Upkeep(Engine& engine, OpenedLogs opened, std::unique_ptr<Reserve> reserve)
    : logs(engine.context(), *engine.manifest_, engine.janitor_, std::move(opened)),
      writer(engine.context(), engine.catalog_, logs),
      flusher(engine.context(), engine.catalog_, logs, writer),
      compactor(engine.context(), engine.catalog_, logs, writer),
      space(engine.context(), engine.catalog_, engine.janitor_, logs, writer, flusher, compactor,
            std::move(reserve)),
      status_keeper(engine.context(), engine.catalog_, [&engine] { return engine.Health(); }) {}

Engine::Engine(std::shared_ptr<Context> context, Recovered recovered)
    : context_(std::move(context)),
      writable_(true),
      manifest_(std::move(recovered.manifest)),
      janitor_(*context_, *manifest_),
      catalog_(*context_, *manifest_, janitor_, recovered.state, std::move(recovered.runs)) {
  Adopt(recovered.memstores);
  Upkeep& upkeep = upkeep_.emplace(*this, std::move(recovered.logs), std::move(recovered.reserve));
  context_->flush.Bind([&upkeep] { return upkeep.space.AfterFlush(upkeep.flusher.Step()); });
  context_->compaction.Bind([&upkeep] { return upkeep.space.AfterMerge(upkeep.compactor.Step()); });
  context_->space_check.Bind([&upkeep] { return upkeep.space.Step(); });
  // No caller may be waiting for a chore, so only the logger can tell of its failure.
  const auto reported = [this](Status status) {
    if (!status.ok()) context_->Log(LogLevel::kWarning, status.message(), "; will try again");
    return status;
  };
  // This one runs every second for as long as any value is waiting to expire.
  context_->pace_check.Bind([this, &upkeep, reported] {
    std::ignore = reported(StoreTimeIfNeeded());
    return upkeep.compactor.CheckPace();
  });
  context_->spare_log.Bind([&upkeep, reported] { return reported(upkeep.logs.PrepareSpare()); });
  context_->cleanup.Bind([this, reported] { return reported(janitor_.Sweep()); });
  WatchPaging();
  std::ignore = upkeep.space.Admit();  // It writes the reserve, or logs why it cannot.
  upkeep.status_keeper.Start();
  for (const NumberedFile& file : recovered.pinned) janitor_.Discard(file);
  if (!recovered.state.tables.empty() || !recovered.memstores.empty()) context_->pace_check.Wake();
}

Engine::Engine(std::shared_ptr<Context> context, FrozenState frozen)
    : context_(std::move(context)),
      manifest_(std::make_unique<Manifest>(*context_, Edit())),
      janitor_(*context_, *manifest_),
      catalog_(*context_, *manifest_, janitor_, frozen.state, std::move(frozen.runs)) {
  Adopt(frozen.memstores);
  WatchPaging();
}

void Engine::Adopt(const MemstoreMap& memstores) {
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    if (const auto found = memstores.find(family->id()); found != memstores.end())
      family->ReplaceMemstore(found->second);
  }
}

// This runs in the child of a fork(), before any other thread can exist there.
void Engine::BecomeInherited() {
  keep_alive_ = weak_from_this().lock();
  if (keep_alive_ == nullptr) return;
  writable_ = false;
  context_->executor->ForgetThreads();
  context_->epochs.ForgetOtherThreads();
  ++context_->forks;
  if (context_->read_only) {
    // Threads that are gone may hold these, so the child gets new ones. This thread may hold
    // file_work, and will then unlock the old one.
    parents_locks_.push_back(
        std::exchange(context_->file_work, std::make_shared<std::shared_mutex>()));
    std::construct_at(&close_mutex_);
    catalog_.ResetLockAfterFork();
    return;
  }
  context_->folder.LeaveToParent();
  if (!context_->applying) return;
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) family->DetachInChild(/*torn=*/true);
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
  if (context_->read_only)
    return Error(StatusCode::kReadOnly, context_->directory, " was opened read-only");
  return context_->folder.ForkError();
}

Result<uint64_t> Engine::StartTtl() {
  TAMIS_RETURN_IF_ERROR(CheckWritable());
  const uint64_t now = context_->time.Start();
  TAMIS_RETURN_IF_ERROR(StoreTimeIfNeeded());
  return now;
}

Status Engine::StoreTimeIfNeeded() {
  const ExpiryClock& time = context_->time;
  if (!time.needs_storing()) [[likely]]
    return {};
  const bool went_back = time.lead_has_changed() && time.lead() > 0;
  TAMIS_RETURN_IF_ERROR(manifest_->Commit({}));
  if (went_back) {
    context_->Log(LogLevel::kWarning,
                  "the clock has gone back, so TTLs are counted by a time that is ", time.lead(),
                  " ms ahead of it");
  }
  return {};
}

Result<std::shared_ptr<FamilyState>> Engine::OpenFamily(
    std::string_view name, const std::optional<FamilyOptions>& options) {
  std::shared_ptr<FamilyState> found = catalog_.Find(name);
  if (!writable_ && found != nullptr && (!options || *options == found->options())) return found;
  TAMIS_RETURN_IF_ERROR(CheckWritable());
  return catalog_.OpenFamily(name, options);
}

Status Engine::DropFamily(FamilyState& family) {
  TAMIS_RETURN_IF_ERROR(CheckWritable());
  TAMIS_RETURN_IF_ERROR(upkeep_->space.DropFamily(family));
  // Its writes hold logs, its merges hold its files, and writers may be stalled on its account.
  context_->flush.Wake();
  context_->compaction.Wake();
  context_->cleanup.Wake();
  return {};
}

Status Engine::Flush(FamilyState& family) {
  TAMIS_RETURN_IF_ERROR(CheckWritable());
  return upkeep_->space.RetryAfterFreeing([&] { return upkeep_->flusher.Flush(family, {}); });
}

Status Engine::Compact(FamilyState& family, const KeyRange& range, const ProgressCallback& progress,
                       const std::stop_token& stop) {
  TAMIS_RETURN_IF_ERROR(CheckWritable());
  if (stop.stop_requested()) return Cancelled();
  TAMIS_RETURN_IF_ERROR(
      upkeep_->space.RetryAfterFreeing([&] { return upkeep_->flusher.Flush(family, stop); }));
  // A second try counts its rows on from those of the first.
  uint64_t earlier = 0;
  uint64_t done = 0;
  ProgressCallback report;
  if (progress)
    report = [&](const Progress& now) {
      progress({done = earlier + now.done, earlier + now.total});
    };
  return upkeep_->space.RetryOnLoan([&] {
    earlier = done;
    TAMIS_RETURN_IF_ERROR(upkeep_->compactor.Compact(family, range, report, stop));
    TAMIS_RETURN_IF_ERROR(CheckWritable());
    return context_->cleanup.RunUntilIdle();
  });
}

// A run must be newer than every memstore's rows, so those are flushed: once beside the writers,
// and then with them paused. Only a write that was admitted before the pause can call for another
// round.
Status Engine::CommitLoad(FamilyState& family, const std::vector<FileRef>& files) {
  if (files.empty()) return Write({{}, 0, std::array{&family}}, /*sync=*/true);
  TAMIS_RETURN_IF_ERROR(Flush(family));
  TAMIS_RETURN_IF_ERROR(upkeep_->space.Admit());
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

Status Engine::Checkpoint(const std::filesystem::path& path, const ProgressCallback& progress,
                          const std::stop_token& stop) {
  if (upkeep_) TAMIS_RETURN_IF_ERROR(CheckWritable());
  TAMIS_ASSIGN_OR_RETURN(const std::filesystem::path directory, AbsoluteFolder(path, "checkpoint"));
  const std::shared_lock busy(*context_->file_work);
  if (context_->closing) return Closed();
  return WriteCheckpoint(*context_, upkeep_ ? upkeep_->writer.Capture() : catalog_.Capture(),
                         directory, progress, stop);
}

Status Engine::WaitForIdle() {
  if (!upkeep_) return {};
  TAMIS_RETURN_IF_ERROR(CheckWritable());
  TAMIS_RETURN_IF_ERROR(
      upkeep_->space.RetryAfterFreeing([this] { return upkeep_->compactor.Settle(); }));
  TAMIS_RETURN_IF_ERROR(context_->cleanup.RunUntilIdle());
  return context_->space_check.RunUntilIdle();
}

Status Engine::Health() {
  if (!upkeep_) return context_->folder.status();
  TAMIS_RETURN_IF_ERROR(CheckWritable());
  TAMIS_RETURN_IF_ERROR(upkeep_->logs.Health());
  for (Task* task :
       {&context_->flush, &context_->compaction, &context_->spare_log, &context_->cleanup}) {
    TAMIS_RETURN_IF_ERROR(task->status());
  }
  TAMIS_RETURN_IF_ERROR(upkeep_->compactor.Damage());
  return upkeep_->space.Health();
}

// It gives back the descriptors of the tables, and touches nothing that a writer could have left
// half changed. It leaves the lock alone, since releasing that could release the parent's.
Status Engine::CloseInherited() {
  if (context_->closing.exchange(true)) return {};
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families)
    family->DetachInChild(/*torn=*/false);
  context_->descriptors.Close();
  return {};
}

// Makes every write survive power loss: in tables if the logs are large, and else in the logs.
Status Engine::FinishWrites() {
  // Replaying this much takes a fraction of a millisecond, which is less than a flush would.
  const uint64_t small_log = std::min(uint64_t{64} << 10, context_->budget.limit() / 64);
  const Status flushed = upkeep_->space.WhileClosing([&] {
    return upkeep_->writer.LogBytes() > small_log ? upkeep_->flusher.ReplaceLogs() : Status();
  });
  if (!flushed.ok())
    context_->Log(LogLevel::kWarning,
                  "the logs stay, as the last flush failed: ", flushed.ToString());
  Status finished = upkeep_->space.WhileClosing([this] { return upkeep_->writer.FinishLog(); });
  // Once the log is synced the writes are safe, even with no room to note that in the manifest.
  if (finished.code() != StatusCode::kNoSpace ||
      upkeep_->logs.SyncedThrough() < context_->last_sequence)
    return finished;
  context_->Log(LogLevel::kWarning, finished.message());
  return {};
}

Status Engine::Close() {
  if (upkeep_ && !writable_) return CloseInherited();
  const MutexLock lock(close_mutex_);
  if (std::exchange(closed_, true)) return close_status_;
  // The memstores may have the only sound copy of some writes.
  const Status sound = upkeep_ ? upkeep_->writer.AwaitSoundLog() : Status();
  context_->closing = true;
  context_->executor->Notify();
  const std::unique_lock still(*context_->file_work);
  context_->executor->Shutdown();
  if (upkeep_) {
    close_status_ = FinishWrites();
    // The log repeats its old failure. What the caller can mend is why it was not replaced.
    if (!close_status_.ok() && !sound.ok()) {
      close_status_ = Error(sound.code(), close_status_.message(),
                            "; replacing the log failed: ", sound.message());
    }
    upkeep_->status_keeper.BeforeClose();
    upkeep_->compactor.Close();
    if (const Status closed = upkeep_->writer.Close(); close_status_.ok()) close_status_ = closed;
  } else {
    catalog_.DetachAll();
  }
  context_->epochs.Drain();
  context_->descriptors.Close();
  context_->cache.Close();
  if (upkeep_) {
    for (const Status& status :
         {context_->folder.Check(), janitor_.Sweep(/*even_if_held=*/true), manifest_->Close()}) {
      if (close_status_.ok()) close_status_ = status;
    }
    upkeep_->space.RefillAtClose();
    upkeep_->status_keeper.AfterClose(close_status_);
  }
  context_->folder.Release();
  return close_status_;
}

}  // namespace tamis::internal
