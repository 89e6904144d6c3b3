#include "db/jobs/space_keeper.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <mutex>
#include <tuple>
#include <utility>

#include "db/read/size_estimate.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

using Pieces = Reserve::Pieces;

// Whether deleting `range` would free a whole table, or most of what the memstores hold.
bool FreesMuch(const View& view, Sequence sequence, const KeyRange& range) {
  const auto is_inside = [&](const FileRef& file) {
    return file.smallest() >= range.begin_key() &&
           (!range.end_key() || file.limit() <= *range.end_key());
  };
  const auto has_file_inside = [&](const auto& run) {
    return std::ranges::any_of(run->Overlapping(range), is_inside);
  };
  return std::ranges::any_of(view.runs, has_file_inside) ||
         2 * EstimateInMemory(view, sequence, range).keys > EstimateInMemory(view, sequence).keys;
}

// Whether the deletes in the newest memstore take at least half of the values that a flush of all
// the memstores would otherwise write. Sealing it for less would only pile up memstores that do not
// fit.
bool DeletesMostOfMemory(const View& view, Sequence sequence) {
  const Memstore& newest = *view.memstores.front();
  if (!newest.has_deletes()) return false;
  const uint64_t rows = newest.keys() + newest.overwrites();
  const uint64_t before = EstimateInMemory(view, newest.first_sequence() - 1).keys + rows -
                          std::min(rows, newest.deletes());
  const uint64_t after = EstimateInMemory(view, sequence).keys;
  return before > 0 && 2 * (after - std::min(after, newest.deletes())) <= before;
}

}  // namespace

// No flush, merge or removal of files runs while this lives. If files have gone meanwhile, it then
// wakes the work that may have been waiting for their room.
class SpaceKeeper::Pause {
 public:
  explicit Pause(SpaceKeeper& keeper)
      : keeper_(keeper),
        held_{keeper.context_.flush.Pause(), keeper.context_.compaction.Pause(),
              keeper.context_.pace_check.Pause(), keeper.context_.cleanup.Pause()} {}
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() {
    if (keeper_.janitor_.removals() == removals_) return;
    Context& context = keeper_.context_;
    for (Task* task : {&context.flush, &context.compaction, &context.cleanup}) task->Wake();
    if (!context.spare_log.status().ok()) context.spare_log.Wake();
  }

 private:
  SpaceKeeper& keeper_;
  const std::array<std::unique_lock<std::mutex>, 4> held_;
  const uint64_t removals_ = keeper_.janitor_.removals();
};

SpaceKeeper::SpaceKeeper(Context& context, Catalog& catalog, Janitor& janitor, const LogSet& logs,
                         Writer& writer, Flusher& flusher, Compactor& compactor,
                         std::unique_ptr<Reserve> reserve)
    : context_(context),
      catalog_(catalog),
      janitor_(janitor),
      logs_(logs),
      writer_(writer),
      flusher_(flusher),
      compactor_(compactor),
      reserve_(std::move(reserve)) {}

// The first piece is spent only on what will give it back.
Pieces SpaceKeeper::PiecesKeptFrom(const Batch& batch) const {
  bool frees_much = false;
  for (Decoder in(batch.operations); !in.done();) {
    const Operation operation = DecodeOperation(in);
    if (operation.names_one_key() && operation.has_value()) return Pieces::kBoth;
    if (operation.names_one_key() || frees_much) continue;
    const std::shared_ptr<const View> view = batch.FamilyOf(operation.family).PinView();
    const KeyRange range = operation.kind == Operation::Kind::kDeleteFrom
                               ? KeyRange::From(operation.key)
                               : KeyRange::Between(operation.key, operation.value);
    frees_much = view != nullptr && FreesMuch(*view, context_.last_sequence, range);
  }
  return frees_much && context_.snapshots.Sequences().empty() ? Pieces::kNone : Pieces::kFirst;
}

// `removals` is the janitor's count from before the write that met `failure`.
Status SpaceKeeper::WriteOnFullDisk(const Batch& batch, bool sync, uint64_t removals,
                                    const Status& failure) {
  was_full_at_ = context_.last_sequence.load();
  if (const Pieces kept = PiecesKeptFrom(batch); kept != Pieces::kBoth)
    return Delete(kept, [&] { return writer_.WriteAtOnce(batch, sync); });
  MakeRoom();
  if (janitor_.removals() == removals) return failure;
  TAMIS_RETURN_IF_ERROR(Admit());
  return writer_.Write(batch, sync);
}

// A range delete may just fit into the log of a full disk. Its room must be freed at once all the
// same, or later writes would take the rest of that log and then keep it alive.
void SpaceKeeper::AfterWrite(const Batch& batch) {
  constexpr Sequence kWritesThatShowRoom = 1000;
  if (context_.last_sequence > was_full_at_ + kWritesThatShowRoom) {
    was_full_at_ = kNever;
    return;
  }
  for (Decoder in(batch.operations); !in.done();) {
    if (!DecodeOperation(in).names_one_key()) return MakeRoom();
  }
}

Status SpaceKeeper::DropFamily(FamilyState& family) {
  const auto drop = [&] {
    Status dropped = writer_.DropFamily(family);
    flush_tried_at_ = kNever;
    return dropped;
  };
  Status status = Admit();
  if (status.ok()) status = writer_.AwaitSoundLog();
  if (status.ok()) status = drop();
  if (status.code() == StatusCode::kNoSpace) return Delete(Pieces::kNone, drop);
  if (status.ok() && was_full_at_ != kNever) MakeRoom();
  return status;
}

Status SpaceKeeper::Delete(Pieces kept, const std::function<Status()>& work) {
  const MutexLock lock(mutex_);
  if (context_.closing) return Closed();
  const Pause pause(*this);
  TAMIS_RETURN_IF_ERROR(reserve_->Refill(kept));
  Status status = reserve_->Draw(kept, [&] {
    if (logs_.failed()) TAMIS_RETURN_IF_ERROR(flusher_.ReplaceLogs());
    return work();
  });
  if (status.ok() && kept == Pieces::kNone) {
    DropDeadTables();
    FlushDeletes();
  }
  std::ignore = Refill();
  return status;
}

Status SpaceKeeper::RetryAfterFreeing(const std::function<Status()>& work) {
  const uint64_t removals = janitor_.removals();
  Status status = work();
  if (status.code() != StatusCode::kNoSpace) return status;
  flush_tried_at_ = kNever;  // The work may have sealed a memstore, or a snapshot may have gone.
  MakeRoom();
  return janitor_.removals() != removals ? work() : status;
}

// The merge runs in the background, so this cannot hold the mutex while it waits.
Status SpaceKeeper::RetryOnLoan(const std::function<Status()>& work) {
  Status status = RetryAfterFreeing(work);
  if (status.code() != StatusCode::kNoSpace) return status;
  {
    const MutexLock lock(mutex_);
    if (context_.closing || !reserve_->Spend(Pieces::kFirst)) return status;
    loan_ = janitor_.removals();
  }
  status = work();
  const MutexLock lock(mutex_);
  loan_.reset();
  if (!context_.closing) std::ignore = Refill();
  return status;
}

void SpaceKeeper::MakeRoom() {
  const MutexLock lock(mutex_);
  if (context_.closing) return;
  const Pause pause(*this);
  DropDeadTables();
  FlushDeletes();
  std::ignore = Refill();
}

// A failure here only means that nothing is freed. The tasks meet it too, and report it.
void SpaceKeeper::DropDeadTables() {
  const auto families = catalog_.families();
  const bool has_range_deletes = std::ranges::any_of(*families, [](const auto& family) {
    const std::shared_ptr<const View> view = family->PinView();
    return view != nullptr && std::ranges::any_of(view->memstores, [](const auto& memstore) {
             return !memstore->range_deletes().empty();
           });
  });
  if (has_range_deletes) std::ignore = writer_.SyncLog();
  std::ignore = reserve_->Draw(Pieces::kNone, [this] { return compactor_.DropDeadFiles(); });
  RemoveFiles();
}

// The deleted rows may be in no table yet, and then their room is in the logs.
void SpaceKeeper::FlushDeletes() {
  const Sequence sequence = context_.last_sequence;
  if (flush_tried_at_.exchange(sequence) == sequence) return;
  constexpr uint64_t kLogBytesForEachKey = 32;
  uint64_t left = 0;  // about how much of the logs is still wanted
  bool has_deletes = false;
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    const std::shared_ptr<const View> view = family->PinView();
    if (view == nullptr) continue;
    if (DeletesMostOfMemory(*view, sequence)) std::ignore = writer_.Seal(*family);
    has_deletes |= std::ranges::any_of(view->memstores, &Memstore::has_deletes);
    const RangeSize size = EstimateInMemory(*view, sequence);
    left += size.bytes + size.keys * kLogBytesForEachKey;
  }
  // Another program may take a piece that is spent, so none is unless something was deleted. The
  // first is spent only if the flushes will fit, and will free more than they take.
  const uint64_t logs = context_.sealed_log_bytes + context_.current_log_bytes;
  if (!has_deletes && logs <= 2 * left) return;
  const uint64_t piece = reserve_->piece_size();
  const bool sure = left < piece && logs > left + piece && context_.snapshots.Sequences().empty();
  const Pieces kept = sure ? Pieces::kNone : Pieces::kFirst;
  std::ignore = reserve_->Refill(kept);
  std::ignore = reserve_->Draw(kept, [this] { return flusher_.RunSteps(); });
  RemoveFiles();
}

void SpaceKeeper::RemoveFiles() {
  context_.epochs.Drain();
  std::ignore = reserve_->Draw(Pieces::kNone, [this] { return janitor_.Sweep(); });
}

Status SpaceKeeper::RefillReserve() {
  const MutexLock lock(mutex_);
  return context_.closing ? Closed() : Refill();
}

Status SpaceKeeper::Refill() {
  if (loan_ == janitor_.removals()) return Health();
  Reserve::DatabaseSize size;
  const auto families = catalog_.families();
  if (families->size() > 1)
    size.shared_log_bytes = context_.sealed_log_bytes + context_.current_log_bytes;
  for (const std::shared_ptr<FamilyState>& family : *families) {
    const std::shared_ptr<const View> view = family->PinView();
    for (size_t run = 0; view != nullptr && run < view->runs.size(); ++run) {
      size.table_bytes += view->runs[run]->bytes();
      size.tables += view->runs[run]->files().size();
    }
  }
  reserve_->FitTo(size);
  Status status = reserve_->Refill();
  if (!status.ok()) context_.space_check.WakeAfter(std::chrono::seconds(1));
  return status;
}

Status SpaceKeeper::AfterFlush(Status outcome) {
  if (outcome.code() == StatusCode::kNoSpace) {
    was_full_at_ = context_.last_sequence.load();
    flush_lacked_room_ = true;
  }
  context_.space_check.Wake();
  return outcome;
}

Status SpaceKeeper::AfterMerge(Status outcome) {
  if (outcome.code() == StatusCode::kNoSpace) merge_lacked_room_ = true;
  context_.space_check.Wake();
  return outcome;
}

// A merge may lack room while flushes and writes have enough, and then no memstore is sealed early.
Status SpaceKeeper::Step() {
  const MutexLock lock(mutex_);
  const bool writes_lack_room = flush_lacked_room_.exchange(false) || !reserve_->whole();
  if (merge_lacked_room_.exchange(false) || writes_lack_room) {
    const Pause pause(*this);
    DropDeadTables();
    if (writes_lack_room) FlushDeletes();
  }
  std::ignore = Refill();
  return {};
}

Status SpaceKeeper::Health() const {
  if (reserve_->whole()) return {};
  return Error(StatusCode::kNoSpace, "the disk of ", context_.directory,
               " is full, so data can only be deleted");
}

Status SpaceKeeper::WhileClosing(const std::function<Status()>& work) {
  const MutexLock lock(mutex_);
  return reserve_->Draw(Pieces::kFirst, work);
}

void SpaceKeeper::RefillAtClose() {
  const MutexLock lock(mutex_);
  if (!reserve_->whole()) std::ignore = reserve_->Refill();
}

}  // namespace tamis::internal
