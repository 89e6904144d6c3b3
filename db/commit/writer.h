// The commit path.
//
// One thread at a time holds the commit lock. It appends a batch to the log, adds it to the
// memstores, and then publishes its last sequence, which makes the whole batch visible at once. An
// unsynced write does all that itself, which takes less time than handing it to another thread.
// Synced writes queue, and the first of them commits all that have gathered with one sync. They are
// not visible before that sync.
//
// A batch's conditions are judged before the lock is taken, so that their reads hold up nobody.
// They are judged again under the lock if any write has come between.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "db/commit/batch.h"
#include "db/commit/lookahead.h"
#include "db/commit/sealer.h"
#include "db/commit/throttle.h"
#include "db/log/log_set.h"
#include "db/tree/commit_lock.h"
#include "db/tree/timeline.h"
#include "util/executor.h"
#include "util/mutex.h"
#include "util/task.h"

namespace tamis::internal {

// Any thread may call.
class Writer {
 public:
  // `pace_check` is the compactor's task that sees whether writes have paused, which is the time to
  // merge more eagerly. It is woken a while after each write.
  Writer(LogSet& logs, Timeline& timeline, CommitLock& commit_lock, Throttle& throttle,
         Sealer& sealer, const Executor& executor, Task& pace_check, size_t memory_budget);

  Status Write(const Batch& batch, bool sync) TAMIS_EXCLUDES(kCommitter);
  // Does the same, but waits for no background work, however far that is behind.
  Status WriteAtOnce(const Batch& batch, bool sync) TAMIS_EXCLUDES(kCommitter);

 private:
  // A synced write in the queue.
  struct Waiter {
    const Batch& batch;
    Sequence judged_at;  // the last sequence when its conditions were judged
    Status status;
    bool done = false;
  };

  Status AdmitAndCommit(const Batch& batch, bool sync) TAMIS_EXCLUDES(kCommitter);
  Status Commit(const Batch& batch, bool sync, Sequence judged_at) TAMIS_EXCLUDES(kCommitter);
  Status CommitSynced(const Batch& batch, Sequence judged_at)
      TAMIS_EXCLUDES(kCommitter, queue_mutex_);
  size_t CommitGroup(std::span<Waiter* const> group) noexcept TAMIS_REQUIRES(kCommitter);
  Status Check(const Batch& batch, Sequence judged_at) TAMIS_REQUIRES(kCommitter);
  void Apply(Lookahead& operations) noexcept TAMIS_REQUIRES(kCommitter);
  void AfterWrite(const Batch& batch) TAMIS_REQUIRES(kCommitter);

  LogSet& logs_;
  Timeline& timeline_;
  CommitLock& commit_lock_;
  Throttle& throttle_;
  Sealer& sealer_;
  const Executor& executor_;
  Task& pace_check_;
  const size_t large_write_bytes_;
  Mutex large_write_mutex_;

  Mutex queue_mutex_;
  CondVar group_done_;
  std::vector<Waiter*> queue_ TAMIS_GUARDED_BY(queue_mutex_);
  bool has_leader_ TAMIS_GUARDED_BY(queue_mutex_) = false;
};

}  // namespace tamis::internal
