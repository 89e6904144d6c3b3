#include "db/compaction/flusher.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "db/compaction/table_output.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

// The first write in the family's sealed memstores; above every sequence if it has none.
Sequence FirstSealed(const FamilyState& family) {
  const std::shared_ptr<const View> view = family.PinView();
  return view != nullptr && view->memstores.size() > 1 ? view->memstores.back()->first_sequence()
                                                       : kMaxSequence + 1;
}

}  // namespace

Status Flusher::Step() {
  const auto families = catalog_.families();
  FamilyState& family = **std::ranges::min_element(
      *families, {}, [](const auto& other) { return FirstSealed(*other); });
  if (FirstSealed(family) > kMaxSequence) return {};
  Status status = FlushOldest(family);
  context_.cleanup.Wake();
  if (!status.ok() && status.code() != StatusCode::kClosed) {
    context_.Log(LogLevel::kError, "a flush failed, and will be tried again: ", status.ToString());
    return status;
  }
  context_.compaction.Wake();
  context_.flush.Wake();
  return {};
}

Status Flusher::FlushOldest(FamilyState& family) {
  std::shared_ptr<const View> view = family.PinView();
  if (view == nullptr) return Closed();
  const std::shared_ptr<const Memstore> memstore = view->memstores.back();
  const Runs runs = std::exchange(view, nullptr)->runs;
  const Sequence last = memstore->last_sequence();

  // The table must not outlast earlier writes to other families, so the logs that stay are synced.
  Edit edit;
  edit.flushed[family.id()] = last;
  TAMIS_RETURN_IF_ERROR(writer_.SealLogThrough(last));
  TAMIS_RETURN_IF_ERROR(logs_.PrepareFlush(last, UnneededThrough(*memstore), edit));

  TAMIS_ASSIGN_OR_RETURN(const std::vector<FileRef> files,
                         WriteMemstore(context_, family.id(), {family.name(), family.options()},
                                       *memstore, kAllVersions, runs, /*may_read=*/true));

  TAMIS_RETURN_IF_ERROR(
      catalog_.Commit(family, TreeChange::NewRun(files), files, edit, memstore.get()));
  logs_.Release(edit);

  Counters& counters = family.counters().Local();
  counters.Add(Metric::kFlushes);
  counters.Add(Metric::kBytesFlushed, TotalBytes(files));
  context_.Log(LogLevel::kInfo, "flushed family ", family.id(), ": ", TotalBytes(files),
               " bytes in ", files.size(), " files");
  return {};
}

// No write up to the result is in any memstore but `leaving`.
Sequence Flusher::UnneededThrough(const Memstore& leaving) const {
  // Read first: a later write may not have reached its memstore when that is looked at.
  Sequence unneeded = logs_.SealedThrough();
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    const std::shared_ptr<const View> view = family->PinView();
    if (view == nullptr) continue;
    for (const auto& memstore : view->memstores) {
      if (memstore.get() != &leaving) unneeded = std::min(unneeded, memstore->first_sequence() - 1);
    }
  }
  return unneeded;
}

Status Flusher::Flush(FamilyState& family) {
  TAMIS_ASSIGN_OR_RETURN(const Sequence last, writer_.Seal(family));
  TAMIS_RETURN_IF_ERROR(context_.flush.RunUntil([&] { return FirstSealed(family) > last; }));
  return family.live() ? Status() : Closed();
}

}  // namespace tamis::internal
