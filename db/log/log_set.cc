#include "db/log/log_set.h"

#include <utility>

#include "util/error.h"

namespace tamis::internal {
namespace {

// A database that is written less than this never pays for a spare.
constexpr uint64_t kSpareAfterBytes = uint64_t{256} << 10;

}  // namespace

Result<NewLog> CreateLog(Context& context) {
  const uint64_t number = context.next_file_number++;
  const std::filesystem::path path = context.PathOf(FileType::kLog, number);
  Result<RecordWriter> writer =
      RecordWriter::Create(*context.file_system, path, LogId(number), context.executor->Random(),
                           context.map_log ? WriteMode::kMappedLog : WriteMode::kLog);
  Status status = writer.ok() ? writer->Sync() : writer.status();
  if (status.ok()) status = context.file_system->SyncDirectory(context.directory);
  if (status.ok()) return NewLog{number, std::move(*writer)};
  RemoveUnlistedFile(context, path);
  return status;
}

LogSet::LogSet(Context& context, Manifest& manifest, Janitor& janitor, OpenedLogs logs)
    : context_(context),
      manifest_(manifest),
      janitor_(janitor),
      current_(std::move(logs.current)),
      current_base_(context.last_sequence.load()),
      synced_(current_base_.load()) {
  context_.current_log_bytes = current_.writer.size();
  for (const auto& [number, size] : logs.kept_sizes) {
    sealed_.push_back(std::make_shared<Sealed>(number, size, logs.kept_base, current_base_));
    context_.sealed_log_bytes += size;
  }
}

inline void LogSet::CountAppended(uint64_t size_before) {
  context_.counters.Local().Add(Metric::kLogBytes, current_.writer.size() - size_before);
  // Relaxed: it is only shown.
  context_.current_log_bytes.store(current_.writer.size(), std::memory_order_relaxed);
}

Status LogSet::Append(Sequence first, std::string_view batch) {
  if (failed_) [[unlikely]]
    return Failure();
  if (broken_) [[unlikely]]
    TAMIS_RETURN_IF_ERROR(ForceRotate());
  if (manifest_in_doubt_) [[unlikely]] {
    TAMIS_RETURN_IF_ERROR(manifest_.Confirm());
    manifest_in_doubt_ = false;
  }
  const uint64_t before = current_.writer.size();
  if (Status status = current_.writer.Append(first, batch); !status.ok()) [[unlikely]] {
    broken_ = true;
    return MayHaveLanded(status);
  }
  CountAppended(before);
  if (!spare_requested_ && before >= kSpareAfterBytes) [[unlikely]] {
    spare_requested_ = true;
    context_.spare_log.Wake();
  }
  return {};
}

void LogSet::CancelFailedWrites(Edit& edit) const {
  if (broken_) edit.logs[current_.number] = context_.last_sequence;
}

Status LogSet::ForceRotate() {
  if (failed_) return Failure();
  TAMIS_RETURN_IF_ERROR(PrepareSpare());
  if (broken_) {
    // The sequences of the failed writes are about to be used again.
    Edit edit;
    CancelFailedWrites(edit);
    TAMIS_RETURN_IF_ERROR(manifest_.Commit(std::move(edit)));
    broken_ = false;
  }
  Rotate();
  return Health();
}

Status LogSet::Sync(Sequence last) {
  if (failed_) return Failure();
  if (last == synced_) return {};
  for (const std::shared_ptr<Sealed>& log : SealedLogs()) TAMIS_RETURN_IF_ERROR(SyncSealed(*log));
  TAMIS_RETURN_IF_ERROR(NoteSync(current_.writer.Sync()));
  synced_ = last;
  // The writes are safe whether or not their marker can be written.
  if (broken_) return {};
  const uint64_t before = current_.writer.size();
  if (const Status marked = current_.writer.AppendMarker(last); !marked.ok()) {
    broken_ = true;
    context_.Log(LogLevel::kWarning, marked.message());
  }
  CountAppended(before);
  return {};
}

void LogSet::Rotate() {
  if (failed_) return;
  {
    const MutexLock lock(mutex_);
    if (spare_ && !broken_) {
      const Sequence last = context_.last_sequence;
      sealed_.push_back(std::make_shared<Sealed>(std::exchange(current_, std::move(*spare_)),
                                                 current_base_, last));
      context_.sealed_log_bytes += sealed_.back()->size;
      context_.current_log_bytes = current_.writer.size();
      current_base_ = last;
      spare_.reset();
      spare_requested_ = false;
      return;
    }
  }
  context_.spare_log.Wake();
}

void LogSet::PrepareRestart(Edit& edit) const {
  edit.durable = edit.log_base = context_.last_sequence;
  edit.removed_files.insert(current_.number);
  for (const std::shared_ptr<Sealed>& log : SealedLogs()) edit.removed_files.insert(log->number);
}

void LogSet::Restart(const Edit& edit) {
  Release(edit);
  janitor_.Discard({FileType::kLog, current_.number});
  const NewLog old = std::move(current_);  // closing it is I/O, so it outlives the lock
  const MutexLock lock(mutex_);
  current_ = *std::exchange(spare_, std::nullopt);
  context_.current_log_bytes = current_.writer.size();
  current_base_ = synced_ = edit.durable;
  broken_ = spare_requested_ = false;
  failed_ = false;
}

Status LogSet::Finish() {
  Edit edit;
  edit.durable = context_.last_sequence;
  const bool written = edit.durable != current_base_ || !SealedLogs().empty();
  TAMIS_RETURN_IF_ERROR(Sync(edit.durable));
  if (!written && !broken_ && context_.time.latest() == 0) return {};
  edit.logs[current_.number] = edit.durable;
  return manifest_.Commit(std::move(edit));
}

Status LogSet::Close() {
  Status closed = current_.writer.Close();
  const MutexLock lock(mutex_);
  spare_.reset();
  sealed_.clear();
  return closed;
}

Status LogSet::PrepareSpare() {
  const MutexLock making(spare_mutex_);
  {
    const MutexLock lock(mutex_);
    if (spare_) return {};
  }
  TAMIS_ASSIGN_OR_RETURN(NewLog log, CreateLog(context_));
  Edit edit;
  edit.logs[log.number] = kMaxSequence;
  if (Status status = manifest_.Commit(std::move(edit)); !status.ok()) {
    janitor_.Discard({FileType::kLog, log.number});
    return status;
  }
  const MutexLock lock(mutex_);
  spare_ = std::move(log);
  return {};
}

std::vector<std::shared_ptr<LogSet::Sealed>> LogSet::SealedLogs() const {
  const MutexLock lock(mutex_);
  return {sealed_.begin(), sealed_.end()};
}

Status LogSet::PrepareFlush(Sequence flushed, Sequence unneeded, Edit& edit) {
  if (failed_) return Failure();
  for (const std::shared_ptr<Sealed>& log : SealedLogs()) {
    if (log->last <= unneeded) {
      // It never has to reach the disk, which spares a load half of its writing.
      edit.removed_files.insert(log->number);
      edit.log_base = log->last;
    } else if (log->base < flushed) {
      TAMIS_RETURN_IF_ERROR(SyncSealed(*log));
    } else {
      break;
    }
    edit.durable = log->last;
  }
  edit.durable = std::max(edit.durable, flushed);
  return {};
}

void LogSet::Release(const Edit& edit) {
  for (const std::shared_ptr<Sealed>& log : SealedLogs()) {
    if (!edit.removed_files.contains(log->number)) break;
    {
      const MutexLock lock(mutex_);
      sealed_.pop_front();
    }
    context_.sealed_log_bytes -= log->size;
    janitor_.Discard({FileType::kLog, log->number});
  }
}

uint64_t LogSet::bytes() const {
  const MutexLock lock(mutex_);
  uint64_t bytes = current_.writer.size();
  for (const std::shared_ptr<Sealed>& log : sealed_) bytes += log->size;
  return bytes;
}

Sequence LogSet::Overdue(uint64_t most_bytes) const {
  constexpr ptrdiff_t kMostSealedLogs = 64;
  uint64_t bytes = current_.writer.size();
  if (bytes > most_bytes) return context_.last_sequence;
  const MutexLock lock(mutex_);
  for (auto log = sealed_.rbegin(); log != sealed_.rend(); ++log) {
    bytes += (*log)->size;
    if (bytes > most_bytes || log - sealed_.rbegin() == kMostSealedLogs) return (*log)->last;
  }
  return 0;
}

Status LogSet::SyncSealed(Sealed& log) {
  const MutexLock lock(log.mutex);
  if (failed_) return Failure();
  if (!log.writer) return {};
  TAMIS_RETURN_IF_ERROR(NoteSync(log.writer->Sync()));
  if (const Status closed = log.writer->Close(); !closed.ok())
    context_.Log(LogLevel::kWarning, closed.message());
  log.writer.reset();
  return {};
}

Status LogSet::NoteSync(Status status) {
  context_.counters.Local().Add(Metric::kLogSyncs);
  if (status.ok()) return status;
  status = MayHaveLanded(status);
  context_.Log(LogLevel::kError, status.message());
  {
    const MutexLock lock(mutex_);
    failure_ = status;
    failed_ = true;
  }
  context_.flush.Wake();
  return status;
}

Status LogSet::Failure() const {
  const MutexLock lock(mutex_);
  return failure_;
}

}  // namespace tamis::internal
