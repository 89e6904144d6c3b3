// Gets a database out of a full disk, with the help of the *reserve*: two files that only hold
// room, and are given up when a delete needs it.
//
// Left to itself, a range delete frees its tables only once its memstore has been flushed, and that
// flush is what a full disk refuses. So when a call finds no room, this class takes the short way:
// it logs the delete with room from the Reserve, syncs the log, and drops the tables that the
// delete covers. It does that on the caller's thread with the background paused, since a flush or a
// merge would take the room first.
//
// Writes that add data are refused until the reserve is whole again, or they would use it up.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "db/commit/family_committer.h"
#include "db/commit/sealer.h"
#include "db/commit/writer.h"
#include "db/jobs/cleaner.h"
#include "db/jobs/compaction/compactor.h"
#include "db/jobs/flusher.h"
#include "db/jobs/job_tasks.h"
#include "db/store/reserve.h"
#include "db/tree/catalog.h"
#include "util/mutex.h"

namespace tamis::internal {

// Any thread may call.
class SpaceKeeper {
 public:
  SpaceKeeper(std::unique_ptr<Reserve> reserve, const Catalog& catalog, const Timeline& timeline,
              LogSet& logs, Sealer& sealer, Writer& writer, FamilyCommitter& families,
              Flusher& flusher, Compactor& compactor, Cleaner& cleaner, JobTasks& tasks,
              const Executor& executor, Epochs& epochs);

  // Calls Writer::Write, and tries a second time if the disk was full.
  Status Write(const Batch& batch, bool sync) TAMIS_EXCLUDES(mutex_) {
    const uint64_t removals = cleaner_.removals();
    Status status = CheckReserve();
    if (status.ok()) [[likely]]
      status = writer_.Write(batch, sync);
    if (status.code() == StatusCode::kNoSpace) [[unlikely]]
      return WriteOnFullDisk(batch, sync, removals, status);
    if (status.ok() && was_full_at_ != kNever) [[unlikely]]
      AfterWrite(batch);
    return status;
  }
  Status DropFamily(FamilyState& family) TAMIS_EXCLUDES(mutex_);

  // Fails unless the reserve is whole or can be refilled. It is called before anything adds data.
  Status CheckReserve() TAMIS_EXCLUDES(mutex_) {
    return shared_reserve_.whole() ? Status() : RefillReserve();
  }
  // Runs `work`. If that lacks room, and some can be freed, it runs it once more.
  Status RetryAfterFreeing(const std::function<Status()>& work) TAMIS_EXCLUDES(mutex_);
  // Does the same for a merge, which may free the room that it needs, and so can borrow from the
  // reserve.
  Status RetryOnLoan(const std::function<Status()>& work) TAMIS_EXCLUDES(mutex_);

  // These take the outcome of a step of background work, and give it back.
  Status AfterFlush(Status outcome);
  Status AfterMerge(Status outcome);
  // Fits the reserve to the database, and frees room if a job lacked it. This is the body of the
  // task `space_check`.
  Status Step() TAMIS_EXCLUDES(mutex_);
  // Fails while the reserve is not whole. It never waits.
  Status Health() const;

  // A close uses these once the background has stopped. If `work` lacks room, it gets the second
  // part of the reserve.
  Status WhileClosing(const std::function<Status()>& work) TAMIS_EXCLUDES(mutex_);
  void RefillAtClose() TAMIS_EXCLUDES(mutex_);

 private:
  class Pause;
  static constexpr Sequence kNever = kMaxSequence;

  [[gnu::cold]] Status WriteOnFullDisk(const Batch& batch, bool sync, uint64_t removals,
                                       const Status& failure) TAMIS_EXCLUDES(mutex_);
  [[gnu::cold]] void AfterWrite(const Batch& batch) TAMIS_EXCLUDES(mutex_);
  Reserve::Parts PartsKeptFrom(const Batch& batch) const;
  Status Delete(Reserve::Parts kept, const std::function<Status()>& work) TAMIS_EXCLUDES(mutex_);
  void MakeRoom() TAMIS_EXCLUDES(mutex_);
  Status RefillReserve() TAMIS_EXCLUDES(mutex_);

  // These need the background paused too.
  void DropDeadTables() TAMIS_REQUIRES(mutex_);
  void FlushDeletes() TAMIS_REQUIRES(mutex_);
  void RemoveFiles() TAMIS_REQUIRES(mutex_);

  Status Refill() TAMIS_REQUIRES(mutex_);

  const Catalog& catalog_;
  const Timeline& timeline_;
  LogSet& logs_;
  Sealer& sealer_;
  Writer& writer_;
  FamilyCommitter& families_;
  Flusher& flusher_;
  Compactor& compactor_;
  Cleaner& cleaner_;
  JobTasks& tasks_;
  const Executor& executor_;
  Epochs& epochs_;
  std::atomic<bool> flush_lacked_room_ = false;
  std::atomic<bool> merge_lacked_room_ = false;
  std::atomic<Sequence> was_full_at_ = kNever;  // the last write before something lacked room
  // A flush that has failed is not tried again here until something has been written or dropped.
  std::atomic<Sequence> flush_tried_at_ = kNever;

  Mutex mutex_;  // Its holder never waits for a task to run, because Step takes it.
  const std::unique_ptr<Reserve> reserve_ TAMIS_PT_GUARDED_BY(mutex_);
  const Reserve& shared_reserve_ = *reserve_;  // the same, for the calls that any thread may make
  // While a merge has room on loan and has freed none yet, this is the Cleaner's count of removals.
  std::optional<uint64_t> loan_ TAMIS_GUARDED_BY(mutex_);
};

}  // namespace tamis::internal
