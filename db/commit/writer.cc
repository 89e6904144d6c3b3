#include "db/commit/writer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "db/commit/conditions.h"
#include "db/log/operation.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

// A write is large if fewer than this many of its size would fill the memory budget.
constexpr size_t kLargeWritesInBudget = 64;

// A scan would take a millisecond to step over this many rows of a memstore. In a sealed memstore
// that ends with their range delete, it seeks past them.
constexpr uint64_t kManyDeadRows = 16384;

// A range delete can only hide keys that are there, so an open end becomes a key above them all.
// Nothing but the log then needs to know of open ends.
void ApplyRangeDelete(FamilyState& family, Sequence sequence, Operation operation)
    TAMIS_REQUIRES(kCommitter) {
  std::string limit;
  if (operation.kind == Operation::Kind::kDeleteFrom) {
    const std::shared_ptr<const View> view = family.PinView();
    limit = KeyLimit(view->runs);
    for (const auto& memstore : view->memstores) limit = std::max(limit, memstore->KeyLimit());
    operation.value = limit;
  }
  Memstore& memstore = family.memstore();
  memstore.AddRangeDelete({operation.key, operation.value, sequence});
  if (!family.wants_seal &&
      memstore.EstimateKeys(operation.key, operation.value) >= kManyDeadRows) {
    family.wants_seal = true;
    family.review_at = std::min(family.review_at, memstore.bytes() - 1);
  }
}

}  // namespace

Writer::Writer(LogSet& logs, Timeline& timeline, CommitLock& commit_lock, Throttle& throttle,
               Sealer& sealer, const Executor& executor, Task& pace_check, size_t memory_budget)
    : logs_(logs),
      timeline_(timeline),
      commit_lock_(commit_lock),
      throttle_(throttle),
      sealer_(sealer),
      executor_(executor),
      pace_check_(pace_check),
      large_write_bytes_(memory_budget / kLargeWritesInBudget) {}

Status Writer::Write(const Batch& batch, bool sync) {
  if (batch.operations.size() <= large_write_bytes_) [[likely]] {
    return AdmitAndCommit(batch, sync);
  }
  // Admission reserves nothing, so large writes go one by one, and only one can overshoot the
  // budget. Each first waits out its own families' backlog, so as not to hold up the others for it.
  for (FamilyState* family : batch.families) TAMIS_RETURN_IF_ERROR(throttle_.Admit(*family));
  const MutexLock lock(large_write_mutex_);
  // This makes the throttle measure again, since the last large write may have gone to another
  // family.
  ++batch.families.front()->unthrottled_bytes;
  return AdmitAndCommit(batch, sync);
}

inline Status Writer::AdmitAndCommit(const Batch& batch, bool sync) {
  if (executor_.stopping()) return Closed();
  TAMIS_RETURN_IF_ERROR(logs_.AwaitReplacementIfFailed());
  for (FamilyState* family : batch.families) TAMIS_RETURN_IF_ERROR(throttle_.Admit(*family));
  const Sequence judged_at = batch.conditions.empty() ? 0 : timeline_.last_sequence();
  if (!batch.conditions.empty()) TAMIS_RETURN_IF_ERROR(JudgeConditions(timeline_, batch));
  return Commit(batch, sync, judged_at);
}

Status Writer::WriteAtOnce(const Batch& batch, bool sync) {
  return Commit(batch, sync, /*judged_at=*/kMaxSequence);
}

inline Status Writer::Commit(const Batch& batch, bool sync, Sequence judged_at) {
  if (sync) return CommitSynced(batch, judged_at);
  const CommitLock::Guard lock(commit_lock_);
  TAMIS_RETURN_IF_ERROR(Check(batch, judged_at));
  if (batch.count == 0) return {};
  Lookahead operations(batch);
  TAMIS_RETURN_IF_ERROR(logs_.Append(timeline_.last_sequence() + 1, batch.operations));
  Apply(operations);
  AfterWrite(batch);
  return {};
}

inline Status Writer::Check(const Batch& batch, Sequence judged_at) {
  if (executor_.stopping() || !std::ranges::all_of(batch.families, &FamilyState::live))
    return Closed();
  if (batch.conditions.empty() || judged_at == timeline_.last_sequence()) return {};
  return JudgeConditions(timeline_, batch);
}

Status Writer::CommitSynced(const Batch& batch, Sequence judged_at) {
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
    for (size_t done = 0; done < group.size();) done += CommitGroup(std::span(group).subspan(done));
  }
  const MutexLock lock(queue_mutex_);
  for (Waiter* waiter : group) waiter->done = true;
  has_leader_ = false;
  group_done_.NotifyAll();
  return self.status;
}

// Commits the first waiters with one sync, and says how many. It stops before one whose conditions
// depend on the writes ahead of it, which may yet fail. If the log fails, they all do.
size_t Writer::CommitGroup(std::span<Waiter* const> group) noexcept {
  std::vector<const Batch*> accepted;
  PendingKeys pending;
  Sequence last = timeline_.last_sequence();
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
  // The Sealer may seal the log, so all that it holds is applied first.
  for (const Batch* batch : accepted) {
    if (batch->count == 0) continue;
    Lookahead operations(*batch);
    Apply(operations);
  }
  for (const Batch* batch : accepted) AfterWrite(*batch);
  return taken;
}

// Running out of memory half-way ends the process: the log has the batch, and the memstores cannot
// give it back.
void Writer::Apply(Lookahead& operations) noexcept {
  Sequence sequence = timeline_.last_sequence();
  timeline_.BeginBatch();
  operations.ForEach([&](const Lookahead::Step& step) TAMIS_REQUIRES(kCommitter) {
    if (step.operation.names_one_key()) [[likely]] {
      step.family->memstore().Add(RowOf(step.operation, ++sequence), step.place);
    } else {
      ApplyRangeDelete(*step.family, ++sequence, step.operation);
    }
    step.family->counters().Local().Add(Metric::kKeysWritten);
    step.family->traffic().AddWrites(1);
  });
  timeline_.Publish(sequence);
}

void Writer::AfterWrite(const Batch& batch) {
  pace_check_.WakeAfter(kTrafficPeriod);
  for (FamilyState* family : batch.families) sealer_.AfterWrite(*family);
}

}  // namespace tamis::internal
