#include "db/compaction/flusher.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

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
  const bool log_failed = logs_.failed();
  if (!log_failed && FirstSealed(family) > kMaxSequence) return {};
  Status status = log_failed ? ReplaceFailedLogs() : FlushOldest(family);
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

  const FamilyUpdate update{family, TreeChange::NewRun(files), files, 1};
  TAMIS_RETURN_IF_ERROR(catalog_.Commit({&update, 1}, edit));
  logs_.Release(edit);
  NoteFlush(update);
  return {};
}

// The logs may have lost any unsynced write, so one family's table would outlast earlier writes to
// the others. All memstores therefore go to tables in one commit. Meanwhile no family is written or
// dropped, as both need the log.
Status Flusher::ReplaceFailedLogs() {
  Edit edit = writer_.AbandonLogs();
  Status status = logs_.PrepareSpare();
  const auto families = catalog_.families();
  std::vector<FamilyUpdate> updates;
  for (const std::shared_ptr<FamilyState>& family : *families) {
    if (!status.ok() || FirstSealed(*family) > kMaxSequence) continue;
    updates.push_back({*family});
    status = WriteSealedMemstores(updates.back(), edit);
  }
  if (!status.ok()) {
    for (const FamilyUpdate& update : updates) {
      for (const FileRef& file : update.written) RemoveUnlistedFile(context_, file.table->path());
    }
    return status;
  }
  TAMIS_RETURN_IF_ERROR(catalog_.Commit(updates, edit));
  writer_.RestartLogs(edit);
  for (const FamilyUpdate& update : updates) NoteFlush(update);
  context_.Log(LogLevel::kInfo, "started a new log in place of the one whose sync failed");
  return {};
}

// Each becomes a run, the oldest first.
Status Flusher::WriteSealedMemstores(FamilyUpdate& update, Edit& edit) {
  const FamilyState& family = update.family;
  const std::shared_ptr<const View> view = family.PinView();
  for (size_t i = view->memstores.size() - 1; i > 0; --i) {
    const Memstore& memstore = *view->memstores[i];
    TAMIS_ASSIGN_OR_RETURN(
        const std::vector<FileRef> files,
        WriteMemstore(context_, family.id(), {family.name(), family.options()}, memstore,
                      kAllVersions, ApplyChange(view->runs, update.change), /*may_read=*/true));
    for (const FileRef& file : files) {
      update.change.placed.push_back({files.front().number, file});
      update.written.push_back(file);
    }
    ++update.flushed;
    edit.flushed[family.id()] = memstore.last_sequence();
  }
  return {};
}

void Flusher::NoteFlush(const FamilyUpdate& update) {
  const uint64_t bytes = TotalBytes(update.written);
  Counters& counters = update.family.counters().Local();
  counters.Add(Metric::kFlushes, update.flushed);
  counters.Add(Metric::kBytesFlushed, bytes);
  context_.Log(LogLevel::kInfo, "flushed family ", update.family.id(), ": ", bytes, " bytes in ",
               update.written.size(), " files");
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
