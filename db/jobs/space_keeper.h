// Gets a database out of a full disk.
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

#include "db/commit/writer.h"
#include "db/engine/context.h"
#include "db/jobs/cleaner.h"
#include "db/jobs/compaction/compactor.h"
#include "db/jobs/flusher.h"
#include "db/store/reserve.h"
#include "db/tree/catalog.h"
#include "util/mutex.h"

namespace tamis::internal {

// Any thread may call.
class SpaceKeeper {
 public:
  SpaceKeeper(Context& context, Catalog& catalog, Janitor& janitor, const LogSet& logs,
              Writer& writer, Flusher& flusher, Compactor& compactor,
              std::unique_ptr<Reserve> reserve);

  // Writer::Write, with a second try on a full disk.
  Status Write(const Batch& batch, bool sync) TAMIS_EXCLUDES(mutex_) {
    const uint64_t removals = janitor_.removals();
    Status status = Admit();
    if (status.ok()) [[likely]]
      status = writer_.Write(batch, sync);
    if (status.code() == StatusCode::kNoSpace) [[unlikely]]
      return WriteOnFullDisk(batch, sync, removals, status);
    if (status.ok() && was_full_at_ != kNever) [[unlikely]]
      AfterWrite(batch);
    return status;
  }
  Status DropFamily(FamilyState& family) TAMIS_EXCLUDES(mutex_);

  // Before anything that adds data.
  Status Admit() TAMIS_EXCLUDES(mutex_) { return reserve_->whole() ? Status() : RefillReserve(); }
  // Runs `work`. If that lacks room, and some can be freed, it runs it once more.
  Status RetryAfterFreeing(const std::function<Status()>& work) TAMIS_EXCLUDES(mutex_);
  // The same for a merge, which may free the room that it needs, and so can borrow from the
  // reserve.
  Status RetryOnLoan(const std::function<Status()>& work) TAMIS_EXCLUDES(mutex_);

  // These take the outcome of a step of background work, and give it back.
  Status AfterFlush(Status outcome);
  Status AfterMerge(Status outcome);
  // The body of Context::space_check.
  Status Step() TAMIS_EXCLUDES(mutex_);
  // It never waits.
  Status Health() const;

  // For a close, once the background has stopped. If `work` lacks room, it gets the second piece of
  // the reserve.
  Status WhileClosing(const std::function<Status()>& work) TAMIS_EXCLUDES(mutex_);
  void RefillAtClose() TAMIS_EXCLUDES(mutex_);

 private:
  class Pause;
  static constexpr Sequence kNever = kMaxSequence;

  [[gnu::cold]] Status WriteOnFullDisk(const Batch& batch, bool sync, uint64_t removals,
                                       const Status& failure) TAMIS_EXCLUDES(mutex_);
  [[gnu::cold]] void AfterWrite(const Batch& batch) TAMIS_EXCLUDES(mutex_);
  Reserve::Pieces PiecesKeptFrom(const Batch& batch) const;
  Status Delete(Reserve::Pieces kept, const std::function<Status()>& work) TAMIS_EXCLUDES(mutex_);
  void MakeRoom() TAMIS_EXCLUDES(mutex_);
  Status RefillReserve() TAMIS_EXCLUDES(mutex_);

  // These need the background paused too.
  void DropDeadTables() TAMIS_REQUIRES(mutex_);
  void FlushDeletes() TAMIS_REQUIRES(mutex_);
  void RemoveFiles() TAMIS_REQUIRES(mutex_);

  Status Refill() TAMIS_REQUIRES(mutex_);

  Context& context_;
  Catalog& catalog_;
  Janitor& janitor_;
  const LogSet& logs_;
  Writer& writer_;
  Flusher& flusher_;
  Compactor& compactor_;
  std::atomic<bool> flush_lacked_room_ = false;
  std::atomic<bool> merge_lacked_room_ = false;
  std::atomic<Sequence> was_full_at_ = kNever;  // the last write before something lacked room
  // A flush that has failed is not tried again here until something has been written or dropped.
  std::atomic<Sequence> flush_tried_at_ = kNever;

  Mutex mutex_;  // Its holder never waits for a task to run, because Step takes it.
  const std::unique_ptr<Reserve> reserve_;  // under mutex_, but for whole()
  // While a merge has room on loan and has freed none yet: the janitor's count of removals.
  std::optional<uint64_t> loan_ TAMIS_GUARDED_BY(mutex_);
};

}  // namespace tamis::internal
