#include "db/commit/writer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "db/commit/conditions.h"
#include "db/log/operation.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

// The logs may hold this many times what the unsealed memstores do, before the oldest writes are
// flushed.
constexpr size_t kLogAllowance = 4;
// A write is large above this fraction of the memory budget.
constexpr size_t kLargeWritesInBudget = 64;

// A scan would take a millisecond to step over this many rows of a memstore. In a sealed one that
// ends with their range delete, it leaps them.
constexpr uint64_t kManyDeadRows = 16384;

// It can only hide keys that are there, so an open end becomes a key above them all. Nothing past
// the log then needs to know of open ends.
void ApplyRangeDelete(FamilyState& family, Sequence sequence, Operation operation) {
  std::string limit;
  if (operation.kind == Operation::Kind::kDeleteFrom) {
    const std::shared_ptr<const View> view = family.PinView();
    limit = KeyLimit(view->runs);
    for (const auto& memstore : view->memstores) limit = std::max(limit, memstore->KeyLimit());
    operation.value = limit;
  }
  Memstore& memstore = family.memstore();
  memstore.Apply(sequence, operation);
  if (!family.wants_seal &&
      memstore.EstimateKeys(operation.key, operation.value) >= kManyDeadRows) {
    family.wants_seal = true;
    family.review_at = std::min(family.review_at, memstore.bytes() - 1);
  }
}

}  // namespace

Writer::Writer(Context& context, Catalog& catalog, LogSet& logs)
    : context_(context),
      catalog_(catalog),
      logs_(logs),
      throttle_(context, catalog),
      review_step_(std::min(context.budget.limit() / 1024, size_t{256} << 10)) {}

Status Writer::Write(const Batch& batch, bool sync) {
  if (batch.operations.size() <= context_.budget.limit() / kLargeWritesInBudget) [[likely]] {
    return AdmitAndCommit(batch, sync);
  }
  // Admission reserves nothing, so large writes go one by one, and only one can overshoot the
  // budget. Each first waits out its own families' backlog, so as not to hold up the others for it.
  for (FamilyState* family : batch.families) TAMIS_RETURN_IF_ERROR(throttle_.Admit(*family));
  const MutexLock lock(large_write_mutex_);
  ++batch.families.front()->unpaid_bytes;  // the last one may have gone to another family
  return AdmitAndCommit(batch, sync);
}

inline Status Writer::AdmitAndCommit(const Batch& batch, bool sync) {
  if (context_.closing) return Closed();
  TAMIS_RETURN_IF_ERROR(AwaitSoundLog());
  for (FamilyState* family : batch.families) TAMIS_RETURN_IF_ERROR(throttle_.Admit(*family));
  const Sequence judged_at = batch.conditions.empty() ? 0 : context_.last_sequence.load();
  if (!batch.conditions.empty()) TAMIS_RETURN_IF_ERROR(JudgeConditions(context_, batch));
  return Commit(batch, sync, judged_at);
}

Status Writer::WriteAtOnce(const Batch& batch, bool sync) {
  return Commit(batch, sync, /*judged_at=*/kMaxSequence);
}

Status Writer::SyncLog() {
  const CommitLock::Guard lock(commit_lock_, CommitLock::Hold::kLong);
  return logs_.Sync(context_.last_sequence);
}

inline Status Writer::Commit(const Batch& batch, bool sync, Sequence judged_at) {
  if (sync) return WriteSynced(batch, judged_at);
  const CommitLock::Guard lock(commit_lock_);
  TAMIS_RETURN_IF_ERROR(Check(batch, judged_at));
  if (batch.count == 0) return {};
  Lookahead operations(batch);
  TAMIS_RETURN_IF_ERROR(logs_.Append(context_.last_sequence + 1, batch.operations));
  Apply(operations);
  ReviewIfDue(batch);
  return {};
}

inline Status Writer::Check(const Batch& batch, Sequence judged_at) {
  if (context_.closing || !std::ranges::all_of(batch.families, &FamilyState::live)) return Closed();
  if (batch.conditions.empty() || judged_at == context_.last_sequence) return {};
  return JudgeConditions(context_, batch);
}

Status Writer::WriteSynced(const Batch& batch, Sequence judged_at) {
  Waiter self{batch, judged_at, {}};
  {
    const MutexLock lock(queue_mutex_);
    queue_.push_back(&self);
    while (has_leader_ && !self.done) group_done_.Wait(queue_mutex_);
    if (self.done) return self.status;
    has_leader_ = true;
  }
  std::vector<Waiter*> group;
  {
    const CommitLock::Guard lock(commit_lock_, CommitLock::Hold::kLong);
    {
      const MutexLock queue_lock(queue_mutex_);
      group.swap(queue_);
    }
    for (size_t done = 0; done < group.size();) done += CommitSome(std::span(group).subspan(done));
  }
  const MutexLock lock(queue_mutex_);
  for (Waiter* waiter : group) waiter->done = true;
  has_leader_ = false;
  group_done_.NotifyAll();
  return self.status;
}

// Commits the first waiters with one sync, and says how many. It stops before one whose conditions
// hang on the writes ahead of it, which may yet fail. If the log fails, they all do.
size_t Writer::CommitSome(std::span<Waiter* const> group) noexcept {
  std::vector<const Batch*> accepted;
  PendingKeys pending;
  Sequence last = context_.last_sequence;
  Status status;
  size_t taken = 0;
  for (; taken < group.size() && !pending.MayAffect(accepted, group[taken]->batch); ++taken) {
    Waiter& waiter = *group[taken];
    waiter.status = Check(waiter.batch, waiter.judged_at);
    if (!waiter.status.ok()) continue;
    accepted.push_back(&waiter.batch);
    if (status.ok() && waiter.batch.count > 0)
      status = logs_.Append(last + 1, waiter.batch.operations);
    last += waiter.batch.count;
  }
  if (status.ok() && !accepted.empty()) status = logs_.Sync(last);
  for (Waiter* waiter : group.first(taken)) {
    if (waiter->status.ok()) waiter->status = status;
  }
  if (!status.ok()) return taken;
  // A review may seal the log, so all that it holds is applied first.
  for (const Batch* batch : accepted) {
    if (batch->count == 0) continue;
    Lookahead operations(*batch);
    Apply(operations);
  }
  for (const Batch* batch : accepted) ReviewIfDue(*batch);
  return taken;
}

// Running out of memory half-way ends the process: the log has the batch, and the memstores cannot
// give it back.
void Writer::Apply(Lookahead& operations) noexcept {
  Sequence sequence = context_.last_sequence;
  // Relaxed: only a child of fork() reads it. The memstores' stores release, so it goes before
  // them.
  context_.applying.store(true, std::memory_order_relaxed);
  operations.ForEach([&](const Lookahead::Step& step) {
    if (step.operation.names_one_key()) [[likely]] {
      step.family->memstore().Apply(++sequence, step.operation, step.outlook);
    } else {
      ApplyRangeDelete(*step.family, ++sequence, step.operation);
    }
    step.family->counters().Local().Add(Metric::kKeysWritten);
  });
  // Release: a reader that sees the sequence sees the rows. Nothing here waits on a reader.
  context_.last_sequence.store(sequence, std::memory_order_release);
  context_.applying.store(false, std::memory_order_release);
}

void Writer::ReviewIfDue(const Batch& batch) {
  context_.WatchPace();
  for (FamilyState* family : batch.families) {
    if (family->memstore().bytes() > family->review_at) [[unlikely]]
      Review(*family);
  }
}

void Writer::Review(FamilyState& family) {
  const size_t bytes = family.memstore().bytes();
  const size_t threshold = family.options().memstore_size;
  // The reserve grows with the logs, so it is looked at each time that the memstore has doubled.
  if (std::bit_floor(bytes) > family.review_at - std::min(family.review_at, review_step_) &&
      bytes > review_step_)
    context_.space_check.Wake();
  family.unpaid_bytes += std::min(review_step_, threshold) + bytes - family.review_at;
  family.review_at = std::min(bytes + review_step_, threshold - 1);
  if (bytes >= threshold || family.wants_seal) SealLocked(family);

  // Sealed memstores are on their way out, so only the others can be made to give more room.
  const size_t limit = context_.budget.limit();
  if (context_.budget.used(MemoryUse::kMemstores) >= limit / 2) {
    const auto families = catalog_.families();
    const auto reserved = [](const auto& other) { return other->memstore().reserved_bytes(); };
    size_t unsealed = 0;
    for (const auto& other : *families) unsealed += reserved(other);
    if (unsealed >= limit / 4) SealLocked(**std::ranges::max_element(*families, {}, reserved));
  }
  context_.cache.Trim();
}

void Writer::SealLocked(FamilyState& family) {
  if (family.memstore().empty()) return;
  family.SealMemstore(catalog_.families()->size());
  logs_.Rotate();
  SealOverdueLocked();
  context_.flush.Wake();
}

// A family that is seldom written would keep every later log alive.
Sequence Writer::SealOverdueLocked() {
  const auto families = catalog_.families();
  size_t bytes = 0;
  for (const auto& family : *families) bytes += family->memstore().bytes();
  const Sequence overdue = logs_.Overdue(kLogAllowance * bytes + review_step_);
  for (const auto& family : *families) {
    if (family->memstore().first_sequence() <= overdue) family->SealMemstore(families->size());
  }
  return overdue;
}

Sequence Writer::SealOverdue() {
  const CommitLock::Guard lock(commit_lock_);
  return SealOverdueLocked();
}

Result<Sequence> Writer::Seal(FamilyState& family) {
  const CommitLock::Guard lock(commit_lock_);
  if (!family.live()) return Closed();
  SealLocked(family);
  return context_.last_sequence.load();
}

Status Writer::SealLogThrough(Sequence sequence) {
  if (logs_.SealedThrough() >= sequence) return {};
  // Outside the lock, so that writers need not wait for it.
  TAMIS_RETURN_IF_ERROR(logs_.PrepareSpare());
  const CommitLock::Guard lock(commit_lock_);
  return logs_.SealedThrough() >= sequence ? Status() : logs_.ForceRotate();
}

Edit Writer::AbandonLogs() {
  const CommitLock::Guard lock(commit_lock_);
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    if (!family->memstore().empty()) family->SealMemstore(families->size());
  }
  Edit edit;
  logs_.PrepareRestart(edit);
  return edit;
}

void Writer::RestartLogs(const Edit& edit) {
  const CommitLock::Guard lock(commit_lock_);
  logs_.Restart(edit);
}

Status Writer::DropFamily(FamilyState& family) {
  const CommitLock::Guard lock(commit_lock_);
  if (context_.closing || !family.live()) return Closed();
  // A drop takes its place in history: rows that were first copied elsewhere must not be lost.
  TAMIS_RETURN_IF_ERROR(logs_.Sync(context_.last_sequence));
  Edit edit;
  logs_.CancelFailedWrites(edit);
  Status status = catalog_.Drop(family, std::move(edit));
  // The drop may be in the manifest's file, and would take later writes to the family with it.
  if (!status.ok()) logs_.DistrustManifest();
  return status;
}

Result<bool> Writer::CommitLoad(FamilyState& family, const std::vector<FileRef>& files) {
  TAMIS_RETURN_IF_ERROR(AwaitSoundLog());
  const CommitLock::Guard lock(commit_lock_, CommitLock::Hold::kLong);
  if (!family.live()) return Closed();
  if (family.PinView()->memstores.size() > 1 || !family.memstore().empty()) return false;

  // Sequences in the log have no gaps, and the load must not outlast the writes before it.
  Edit edit;
  const Sequence sequence = edit.durable = context_.last_sequence + 1;
  // Replayed, an earlier delete with an open end would cover the load.
  edit.flushed[family.id()] = sequence;
  std::string record;
  AppendOperation(record, {.kind = Operation::Kind::kLoad, .key = {}, .family = family.id()});
  TAMIS_RETURN_IF_ERROR(logs_.Append(sequence, record));
  TAMIS_RETURN_IF_ERROR(logs_.Sync(sequence));

  TreeChange change;
  const uint64_t run = context_.next_file_number++;
  for (const FileRef& file : files) {
    file.table->SetLoadSequence(sequence);
    change.placed.push_back({run, file});
  }
  // The run is there before it is visible, and a merge must not yet take it for seen by all.
  const SnapshotPin before({std::shared_ptr<SnapshotList>(), &context_.snapshots},
                           context_.last_sequence);
  const Status status = catalog_.Commit(family, change, {}, std::move(edit));
  // A reader whose view lacks the run must not find later writes in that view's memstore.
  family.ReplaceMemstore(family.NewMemstore(catalog_.families()->size(), 0));
  context_.last_sequence = sequence;
  if (!status.ok()) {
    logs_.DistrustManifest();
    return status;
  }
  family.counters().Local().Add(Metric::kKeysWritten, TotalOf(files, &TableProperties::rows));
  return true;
}

Moment Writer::Capture() {
  const CommitLock::Guard lock(commit_lock_);
  return catalog_.Capture();
}

uint64_t Writer::LogBytes() {
  const CommitLock::Guard lock(commit_lock_);
  return logs_.bytes();
}

Status Writer::FinishLog() {
  const CommitLock::Guard lock(commit_lock_);
  return logs_.Finish();
}

Status Writer::Close() {
  const CommitLock::Guard lock(commit_lock_);
  catalog_.DetachAll();
  return logs_.Close();
}

}  // namespace tamis::internal
