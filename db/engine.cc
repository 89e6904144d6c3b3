#include "db/engine.h"

#include <system_error>
#include <utility>

#include "db/limits.h"
#include "db/report.h"
#include "util/error.h"

namespace tamis::internal {

Result<Db> Engine::Open(const std::filesystem::path& path, const Options& options,
                        std::shared_ptr<Executor> executor) {
  TAMIS_RETURN_IF_ERROR(CheckOptions(options));
  if (path.empty()) return InvalidArgument("the path of the database is empty");
  if (path.native().find('\0') != std::string::npos)
    return InvalidArgument("the path of the database has a zero byte");
  // Absolute, so that the program may change its working directory.
  std::error_code error;
  std::filesystem::path directory = std::filesystem::absolute(path, error);
  if (error)
    return Error(StatusCode::kIoError, "cannot find the working directory: ", error.message());
  if (!directory.has_filename()) directory = directory.parent_path();

  auto context = std::make_shared<Context>(std::move(directory), options, std::move(executor));
  TAMIS_ASSIGN_OR_RETURN(Recovered recovered, Recover(*context, options));
  return Db(std::make_shared<Engine>(context, std::move(recovered)));
}

Engine::Engine(std::shared_ptr<Context> context, Recovered recovered)
    : context_(std::move(context)),
      manifest_(std::move(recovered.manifest)),
      janitor_(*context_, *manifest_),
      catalog_(*context_, *manifest_, janitor_, recovered.state, std::move(recovered.runs)),
      logs_(*context_, *manifest_, janitor_, std::move(recovered.log)),
      writer_(*context_, catalog_, logs_),
      flusher_(*context_, catalog_, logs_, writer_),
      compactor_(*context_, catalog_, writer_),
      lock_(std::move(recovered.lock)) {
  context_->flush.Bind([this] { return flusher_.Step(); });
  context_->compaction.Bind([this] { return compactor_.Step(); });
  context_->pace_check.Bind([this] { return compactor_.CheckPace(); });
  // No caller may be waiting for a chore, so only the logger can tell of its failure.
  const auto reported = [this](Status status) {
    if (!status.ok()) context_->Log(LogLevel::kWarning, status.message(), "; will try again");
    return status;
  };
  context_->spare_log.Bind([this, reported] { return reported(logs_.PrepareSpare()); });
  context_->cleanup.Bind([this, reported] { return reported(janitor_.Sweep()); });
  context_->paging_notice.Bind(PagingNotice(*context_, catalog_));
  context_->cache.on_filter_paging = [&notice = context_->paging_notice] { notice.Wake(); };
  if (context_->cache.filter_evictions() > 0) context_->paging_notice.Wake();
  if (!recovered.state.tables.empty()) context_->pace_check.Wake();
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

Status Engine::Compact(FamilyState& family, const KeyRange& range) {
  TAMIS_RETURN_IF_ERROR(flusher_.Flush(family));
  TAMIS_RETURN_IF_ERROR(compactor_.Compact(family, range));
  return context_->cleanup.RunUntilIdle();
}

Status Engine::WaitForIdle() {
  TAMIS_RETURN_IF_ERROR(compactor_.Settle());
  return context_->cleanup.RunUntilIdle();
}

Status Engine::Close() {
  const MutexLock lock(close_mutex_);
  if (lock_ == nullptr) return close_status_;
  context_->closing = true;
  context_->executor->Notify();
  context_->executor->Shutdown();
  compactor_.Close();

  const Status logs = writer_.Close();
  context_->epochs.Drain();
  context_->descriptors.Close();
  context_->cache.Close();
  const Status sweep = janitor_.Sweep(/*even_if_held=*/true);
  const Status manifest = manifest_->Close();
  for (const Status& status : {logs, sweep, manifest}) {
    if (close_status_.ok()) close_status_ = status;
  }
  lock_.reset();
  return close_status_;
}

}  // namespace tamis::internal
