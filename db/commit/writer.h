// The commit path.
//
// One thread at a time holds the commit lock. It appends to the log, adds to the memstores, and
// then moves Context::last_sequence, which makes the whole batch visible at once. An unsynced write
// does that for itself: it takes less time than handing it to another thread would. Synced writes
// queue, and the first commits all that have gathered with one sync. They are not visible before.
//
// Conditions are judged before the lock is taken, so that their reads hold up nobody, and again
// under it if any write has come between.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "db/commit/batch.h"
#include "db/commit/lookahead.h"
#include "db/commit/throttle.h"
#include "db/engine/context.h"
#include "db/log/log_set.h"
#include "db/log/operation.h"
#include "db/tree/catalog.h"
#include "db/tree/commit_lock.h"
#include "db/tree/family_state.h"
#include "util/mutex.h"

namespace tamis::internal {

// Any thread may call.
class Writer {
 public:
  Writer(Context& context, Catalog& catalog, LogSet& logs);

  Status Write(const Batch& batch, bool sync) TAMIS_EXCLUDES(commit_lock_);
  // The same, but it waits for no background work, however far that is behind.
  Status WriteAtOnce(const Batch& batch, bool sync) TAMIS_EXCLUDES(commit_lock_);
  // Makes every write so far survive power loss.
  Status SyncLog() TAMIS_EXCLUDES(commit_lock_);

  // Hands the family's memstore to the flusher, and returns the last sequence so far.
  Result<Sequence> Seal(FamilyState& family) TAMIS_EXCLUDES(commit_lock_);
  // Seals the memstores that keep far more log alive than they hold. Returns the last write of the
  // logs that should go, or 0.
  Sequence SealOverdue() TAMIS_EXCLUDES(commit_lock_);
  // Makes sure that the writes up to `sequence` are in sealed logs.
  Status SealLogThrough(Sequence sequence) TAMIS_EXCLUDES(commit_lock_);

  // After a failed sync of the log, waits for the Flusher to replace it, or gives the Flusher's
  // error.
  Status AwaitSoundLog() TAMIS_EXCLUDES(commit_lock_) {
    if (!logs_.failed()) [[likely]]
      return {};
    return context_.flush.RunUntil([this] { return !logs_.failed(); });
  }
  // The Flusher's part in that. The first seals every memstore, and gives the edit that removes the
  // logs. The second follows its commit.
  Edit AbandonLogs() TAMIS_EXCLUDES(commit_lock_);
  void RestartLogs(const Edit& edit) TAMIS_EXCLUDES(commit_lock_);

  // It fails unless the log is sound.
  Status DropFamily(FamilyState& family) TAMIS_EXCLUDES(commit_lock_);
  // Gives a bulk load the next sequence, and makes its files the newest run. False, with nothing
  // done, unless the family's memstores are empty.
  Result<bool> CommitLoad(FamilyState& family, const std::vector<FileRef>& files)
      TAMIS_EXCLUDES(commit_lock_);
  Moment Capture() TAMIS_EXCLUDES(commit_lock_);
  uint64_t LogBytes() TAMIS_EXCLUDES(commit_lock_);

  // These end a close, by when writes answer "closed". The first is LogSet::Finish. The second
  // detaches every family and closes the logs.
  Status FinishLog() TAMIS_EXCLUDES(commit_lock_);
  Status Close() TAMIS_EXCLUDES(commit_lock_);

 private:
  struct Waiter {
    const Batch& batch;
    Sequence judged_at;
    Status status;
    bool done = false;
  };

  Status AdmitAndCommit(const Batch& batch, bool sync) TAMIS_EXCLUDES(commit_lock_);
  Status Check(const Batch& batch, Sequence judged_at) TAMIS_REQUIRES(commit_lock_);
  Status Commit(const Batch& batch, bool sync, Sequence judged_at) TAMIS_EXCLUDES(commit_lock_);
  Status WriteSynced(const Batch& batch, Sequence judged_at)
      TAMIS_EXCLUDES(commit_lock_, queue_mutex_);
  size_t CommitSome(std::span<Waiter* const> group) noexcept TAMIS_REQUIRES(commit_lock_);
  void Apply(Lookahead& operations) noexcept TAMIS_REQUIRES(commit_lock_);
  void ReviewIfDue(const Batch& batch) TAMIS_REQUIRES(commit_lock_);
  void Review(FamilyState& family) TAMIS_REQUIRES(commit_lock_);
  void SealLocked(FamilyState& family) TAMIS_REQUIRES(commit_lock_);
  Sequence SealOverdueLocked() TAMIS_REQUIRES(commit_lock_);

  Context& context_;
  Catalog& catalog_;
  LogSet& logs_;
  Throttle throttle_;
  const size_t review_step_;

  Mutex large_write_mutex_;
  CommitLock commit_lock_;

  Mutex queue_mutex_;
  CondVar group_done_;
  std::vector<Waiter*> queue_ TAMIS_GUARDED_BY(queue_mutex_);
  bool has_leader_ TAMIS_GUARDED_BY(queue_mutex_) = false;
};

}  // namespace tamis::internal
