#include "db/jobs/flusher.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "db/jobs/run_writer.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

// The first write in the family's sealed memstores; above every sequence if it has none.
Sequence FirstSealed(const FamilyState& family) {
  const std::shared_ptr<const View> view = family.PinView();
  return view != nullptr && view->memstores.size() > 1 ? view->memstores.back()->first_sequence()
                                                       : kMaxSequence + 1;
}

// How many of the oldest sealed memstores it takes to reach the newest one that deletes anything.
size_t CountThroughLastDelete(const FamilyState& family) {
  const std::shared_ptr<const View> view = family.PinView();
  for (size_t i = 1; view != nullptr && i < view->memstores.size(); ++i) {
    if (view->memstores[i]->has_deletes()) return view->memstores.size() - i;
  }
  return 0;
}

}  // namespace

Status Flusher::Step() {
  const Result<bool> worked = DoStep();
  if (worked.ok() && !*worked) return {};
  context_.cleanup.Wake();
  if (!worked.ok() && worked.status().code() != StatusCode::kClosed) {
    const std::shared_ptr<FamilyState> family = NextToFlush();
    context_.Log(LogLevel::kError, "a flush",
                 family != nullptr ? " of family " + Quoted(family->name()) : "",
                 " failed, and will be tried again: ", worked.status().ToString());
    return worked.status();
  }
  context_.compaction.Wake();
  context_.flush.Wake();
  return {};
}

Status Flusher::RunSteps() {
  // Writers may go on sealing memstores, so it takes only about as many steps as are due now.
  size_t steps = 2;
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    if (const std::shared_ptr<const View> view = family->PinView()) steps += view->memstores.size();
  }
  for (bool worked = true; worked && steps > 0; --steps) {
    TAMIS_ASSIGN_OR_RETURN(worked, DoStep());
  }
  return {};
}

// The family with the oldest sealed memstore, or null.
std::shared_ptr<FamilyState> Flusher::NextToFlush() const {
  const auto families = catalog_.families();
  const std::shared_ptr<FamilyState>& family = *std::ranges::min_element(
      *families, {}, [](const auto& other) { return FirstSealed(*other); });
  return FirstSealed(*family) <= kMaxSequence ? family : nullptr;
}

// Says whether there was anything to do.
Result<bool> Flusher::DoStep() {
  if (logs_.failed()) {
    TAMIS_RETURN_IF_ERROR(ReplaceLogs());
    context_.Log(LogLevel::kInfo, "started a new log in place of the one whose sync failed");
    return true;
  }
  const std::shared_ptr<FamilyState> family = NextToFlush();
  if (family == nullptr) return ReleaseIdleLogs();
  Status status = FlushOldest(*family, 1);
  // What a later memstore deletes takes no room if the two are written together.
  if (const size_t count = CountThroughLastDelete(*family);
      status.code() == StatusCode::kNoSpace && count > 1)
    status = FlushOldest(*family, count);
  TAMIS_RETURN_IF_ERROR(status);
  return true;
}

Status Flusher::FlushOldest(FamilyState& family, size_t count) {
  const auto start = context_.clock->SteadyNow();
  std::shared_ptr<const View> view = family.PinView();
  if (view == nullptr) return Closed();
  const std::vector memstores(view->memstores.end() - static_cast<ptrdiff_t>(count),
                              view->memstores.end());
  const Runs runs = std::exchange(view, nullptr)->runs;
  const Sequence last = memstores.front()->last_sequence();

  // The table must not outlast earlier writes to other families, so the logs that stay are synced.
  Edit edit;
  TAMIS_RETURN_IF_ERROR(writer_.SealLogThrough(last));
  TAMIS_RETURN_IF_ERROR(logs_.PrepareFlush(last, UnneededThrough(memstores), edit));

  FamilyUpdate update{family};
  TAMIS_RETURN_IF_ERROR(Write(memstores, runs, update, edit));
  TAMIS_RETURN_IF_ERROR(catalog_.Commit({&update, 1}, edit));
  logs_.Release(edit);
  NoteFlush(update, start);
  return {};
}

// A flush lets go of the logs that it empties. This is for those that no flush will, as when their
// writes were to a family that has been dropped.
Result<bool> Flusher::ReleaseIdleLogs() {
  const Sequence overdue = writer_.SealOverdue();
  if (NextToFlush() != nullptr) return true;
  TAMIS_RETURN_IF_ERROR(writer_.SealLogThrough(overdue));
  Edit edit;
  TAMIS_RETURN_IF_ERROR(logs_.PrepareFlush(/*flushed=*/0, UnneededThrough({}), edit));
  if (edit.removed_files.empty()) return false;
  TAMIS_RETURN_IF_ERROR(catalog_.Commit({}, edit));
  logs_.Release(edit);
  return true;
}

// The logs are not synced, so one family's table would outlast earlier writes to the others. All
// memstores therefore go to tables in one commit.
Status Flusher::ReplaceLogs() {
  const auto start = context_.clock->SteadyNow();
  Edit edit = writer_.AbandonLogs();
  Status status = logs_.PrepareSpare();
  const auto families = catalog_.families();
  std::vector<FamilyUpdate> updates;
  for (const std::shared_ptr<FamilyState>& family : *families) {
    if (!status.ok() || FirstSealed(*family) > kMaxSequence) continue;
    const std::shared_ptr<const View> view = family->PinView();
    updates.push_back({*family});
    status = Write(std::span(view->memstores).subspan(1), view->runs, updates.back(), edit);
  }
  if (!status.ok()) {
    for (const FamilyUpdate& update : updates) {
      for (const FileRef& file : update.written) RemoveUnlistedFile(context_, file.table->path());
    }
    return status;
  }
  TAMIS_RETURN_IF_ERROR(catalog_.Commit(updates, edit));
  writer_.RestartLogs(edit);
  for (const FamilyUpdate& update : updates) NoteFlush(update, start);
  return {};
}

// Writes the family's oldest memstores as one run, and enters that in `update` and `edit`.
Status Flusher::Write(Memstores memstores, const Runs& runs, FamilyUpdate& update, Edit& edit) {
  const FamilyState& family = update.family;
  std::vector<const Memstore*> sources;
  for (const auto& memstore : memstores) sources.push_back(memstore.get());
  TAMIS_ASSIGN_OR_RETURN(update.written,
                         WriteMemstores(context_, family.id(), {family.name(), family.options()},
                                        sources, kAllVersions, runs, /*may_read=*/true));
  update.change = TreeChange::NewRun(update.written);
  update.flushed = memstores.size();
  edit.flushed[family.id()] = memstores.front()->last_sequence();
  return {};
}

void Flusher::NoteFlush(const FamilyUpdate& update, std::chrono::steady_clock::time_point start) {
  const uint64_t bytes = TotalBytes(update.written);
  Counters& counters = update.family.counters().Local();
  counters.Add(Metric::kFlushes, update.flushed);
  counters.Add(Metric::kBytesFlushed, bytes);
  const auto took =
      std::chrono::duration_cast<std::chrono::milliseconds>(context_.clock->SteadyNow() - start);
  context_.Log(LogLevel::kInfo, "flushed family ", Quoted(update.family.name()), ": ", bytes,
               " bytes in ", update.written.size(), " files, in ", took.count(), " ms");
}

// No write up to the result is in any memstore but those that are leaving.
Sequence Flusher::UnneededThrough(Memstores leaving) const {
  // Read first: a later write may not have reached its memstore when that is looked at.
  Sequence unneeded = logs_.SealedThrough();
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    const std::shared_ptr<const View> view = family->PinView();
    if (view == nullptr) continue;
    for (const auto& memstore : view->memstores) {
      if (std::ranges::find(leaving, memstore) == leaving.end())
        unneeded = std::min(unneeded, memstore->first_sequence() - 1);
    }
  }
  return unneeded;
}

Status Flusher::Flush(FamilyState& family, const std::stop_token& stop) {
  TAMIS_ASSIGN_OR_RETURN(const Sequence last, writer_.Seal(family));
  TAMIS_RETURN_IF_ERROR(context_.flush.RunUntil([&] { return FirstSealed(family) > last; }, stop));
  return family.live() ? Status() : Closed();
}

}  // namespace tamis::internal
