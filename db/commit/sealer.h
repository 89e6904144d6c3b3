#pragma once

#include <cstddef>

#include "db/log/log_set.h"
#include "db/tree/catalog.h"
#include "db/tree/commit_lock.h"
#include "db/tree/timeline.h"
#include "util/memory/memory.h"
#include "util/task.h"

namespace tamis::internal {

// Decides when a memstore is *sealed*, which means that it takes no more writes and is handed to
// the flush task. That happens when it is full, when the memstores together take too much of the
// memory budget, when it keeps old logs alive, and on request.
class Sealer {
 public:
  // `space_check` is woken as the logs grow, because the reserve for a full disk grows with them.
  Sealer(const Catalog& catalog, LogSet& logs, const Timeline& timeline, CommitLock& commit_lock,
         Memory& memory, Task& flush, Task& space_check);

  // The writer calls this for each family that a batch has added to.
  void AfterWrite(FamilyState& family) TAMIS_REQUIRES(kCommitter) {
    if (family.memstore().bytes() > family.review_at) [[unlikely]]
      Review(family);
    if (memory_.budget.used(MemoryUse::kMemstores) > reviewed_memory_) [[unlikely]]
      ReviewMemory();
  }

  // Any thread may make the rest of the calls.

  // Seals the family's memstore unless it is empty, and returns the last sequence so far.
  Result<Sequence> Seal(FamilyState& family) TAMIS_EXCLUDES(kCommitter);
  // Seals the memstores that keep far more log alive than they hold. Returns the last write of the
  // logs that should go, or 0. It wakes no task, since the flush task is the caller.
  Sequence SealOverdue() TAMIS_EXCLUDES(kCommitter);
  // Seals every memstore that is not empty. It leaves the logs alone, and wakes no task.
  void SealAll() TAMIS_EXCLUDES(kCommitter);

 private:
  void Review(FamilyState& family) TAMIS_REQUIRES(kCommitter);
  void ReviewMemory() TAMIS_REQUIRES(kCommitter);
  bool SealLargest() TAMIS_REQUIRES(kCommitter);
  void SealLocked(FamilyState& family) TAMIS_REQUIRES(kCommitter);
  Sequence SealOverdueLocked() TAMIS_REQUIRES(kCommitter);

  const Catalog& catalog_;
  LogSet& logs_;
  const Timeline& timeline_;
  CommitLock& commit_lock_;
  Memory& memory_;
  Task& flush_;
  Task& space_check_;
  const size_t review_step_;  // A family is reviewed each time its memstore grows by this much.
  // What all memstores took at the last review of memory. Any growth beyond that calls for the
  // next, since many families could overrun the budget together before any was due for its own
  // review.
  size_t reviewed_memory_ TAMIS_GUARDED_BY(kCommitter) = 0;
};

}  // namespace tamis::internal
