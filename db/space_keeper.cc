#include "db/space_keeper.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <tuple>
#include <utility>

#include "util/error.h"

namespace tamis::internal {
namespace {

using Keep = Reserve::Keep;

// How much of the reserve must stay while the batch is written.
Keep ReserveKeptFor(const Batch& batch) {
  Keep keep = Keep::kFirst;
  for (Decoder in(batch.operations); !in.done();) {
    const Operation operation = DecodeOperation(in);
    if (!operation.names_one_key()) {
      keep = Keep::kNone;
    } else if (operation.has_value()) {
      return Keep::kBoth;
    }
  }
  return keep;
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

// `removals` is the janitor's count from before the write that met `failure`.
Status SpaceKeeper::WriteOnFullDisk(const Batch& batch, bool sync, uint64_t removals,
                                    const Status& failure) {
  if (const Keep keep = ReserveKeptFor(batch); keep != Keep::kBoth)
    return Delete(keep, [&] { return writer_.WriteAtOnce(batch, sync); });
  MakeRoom();
  if (janitor_.removals() == removals) return failure;
  TAMIS_RETURN_IF_ERROR(Admit());
  return writer_.Write(batch, sync);
}

Status SpaceKeeper::DropFamily(FamilyState& family) {
  const auto drop = [&] { return writer_.DropFamily(family); };
  Status status = Admit();
  if (status.ok()) status = writer_.AwaitSoundLog();
  if (status.ok()) status = drop();
  return status.code() == StatusCode::kNoSpace ? Delete(Keep::kNone, drop) : status;
}

Status SpaceKeeper::Delete(Keep keep, const std::function<Status()>& work) {
  const MutexLock lock(mutex_);
  if (context_.closing) return Closed();
  const Pause pause(*this);
  TAMIS_RETURN_IF_ERROR(reserve_->Refill(keep));
  Status status = reserve_->Draw(keep, [&] {
    if (logs_.failed()) TAMIS_RETURN_IF_ERROR(flusher_.ReplaceLogs());
    return work();
  });
  if (status.ok() && keep == Keep::kNone) {
    DropDeadTables();
    FlushDeletes();
  }
  std::ignore = Refill();
  return status;
}

Status SpaceKeeper::WithRoom(const std::function<Status()>& work) {
  const uint64_t removals = janitor_.removals();
  Status status = work();
  if (status.code() != StatusCode::kNoSpace) return status;
  MakeRoom();
  return janitor_.removals() != removals ? work() : status;
}

// The merge runs in the background, so this cannot hold the mutex while it waits.
Status SpaceKeeper::WithReserve(const std::function<Status()>& work) {
  Status status = WithRoom(work);
  if (status.code() != StatusCode::kNoSpace) return status;
  {
    const MutexLock lock(mutex_);
    if (context_.closing || !reserve_->Spend(Keep::kFirst)) return status;
    ++borrowers_;
  }
  status = work();
  const MutexLock lock(mutex_);
  --borrowers_;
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
  std::ignore = reserve_->Draw(Keep::kNone, [this] { return compactor_.DropDeadFiles(); });
  RemoveFiles();
}

// The deleted rows may be in no table yet, and then their room is in the logs. The flush may as
// well free nothing, so it cannot have the first piece of the reserve.
void SpaceKeeper::FlushDeletes() {
  bool any = flusher_.HasIdleLogs();
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    const std::shared_ptr<const View> view = family->PinView();
    if (view == nullptr || std::ranges::none_of(view->memstores, &Memstore::has_deletes)) continue;
    any = true;
    if (view->memstores.front()->has_deletes()) std::ignore = writer_.Seal(*family);
  }
  if (!any) return;
  std::ignore = reserve_->Refill(Keep::kFirst);
  std::ignore = reserve_->Draw(Keep::kFirst, [this] { return flusher_.RunSteps(); });
  RemoveFiles();
}

void SpaceKeeper::RemoveFiles() {
  context_.epochs.Drain();
  std::ignore = reserve_->Draw(Keep::kNone, [this] { return janitor_.Sweep(); });
}

Status SpaceKeeper::RefillReserve() {
  const MutexLock lock(mutex_);
  return context_.closing ? Closed() : Refill();
}

Status SpaceKeeper::Refill() {
  uint64_t bytes = 0;
  uint64_t tables = 0;
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    const std::shared_ptr<const View> view = family->PinView();
    for (size_t run = 0; view != nullptr && run < view->runs.size(); ++run) {
      bytes += view->runs[run]->bytes();
      tables += view->runs[run]->files().size();
    }
  }
  reserve_->FitTo(bytes, tables);
  Status status = reserve_->Refill();
  if (!status.ok()) context_.space_check.WakeAfter(std::chrono::seconds(1));
  return status;
}

Status SpaceKeeper::AfterStep(Status outcome) {
  if (outcome.code() == StatusCode::kNoSpace) step_lacked_room_ = true;
  context_.space_check.Wake();
  return outcome;
}

// It seals no memstore. With writes still coming in, that would pile them up.
Status SpaceKeeper::Step() {
  const MutexLock lock(mutex_);
  if (borrowers_ > 0) return {};
  if (step_lacked_room_.exchange(false) || !reserve_->whole()) {
    const Pause pause(*this);
    DropDeadTables();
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
  return reserve_->Draw(Keep::kFirst, work);
}

void SpaceKeeper::Close() {
  const MutexLock lock(mutex_);
  if (!reserve_->whole()) std::ignore = reserve_->Refill();
}

}  // namespace tamis::internal
