#include "db/compaction/compactor.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "db/compaction/table_output.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

constexpr std::chrono::seconds kQuietPeriod{1};
// A family is quiet if it has this many reads for each write, or no writes.
constexpr uint64_t kQuietReadsForEachWrite = 8;

std::vector<RunShape> ShapesOf(std::span<const std::shared_ptr<const Run>> runs) {
  std::vector<RunShape> shapes;
  for (size_t i = 0; i < runs.size(); ++i) {
    const auto overlaps_next = [&](const FileRef& file) {
      return i + 1 == runs.size() ||
             !runs[i + 1]->Overlapping(file.smallest(), file.largest()).empty();
    };
    shapes.push_back(
        {TotalBytes(runs[i]->files()), std::ranges::any_of(runs[i]->files(), overlaps_next)});
  }
  return shapes;
}

}  // namespace

Status Compactor::Step() {
  const auto families = catalog_.families();
  std::erase_if(work_, [&](const auto& entry) {
    return std::ranges::find(*families, entry.first, &FamilyState::id) == families->end();
  });
  for (size_t tried = 0; tried < families->size(); ++tried) {
    FamilyState& family = *(*families)[turn_++ % families->size()];
    Work& work = work_[family.id()];
    if (!Choose(family, work)) continue;
    const Status status = Advance(family, work);
    context_.cleanup.Wake();
    TAMIS_RETURN_IF_ERROR(status);
    context_.compaction.Wake();
    break;
  }
  return {};
}

// Whether the family has a merge to go on with, old or new.
bool Compactor::Choose(FamilyState& family, Work& work) {
  const std::shared_ptr<const View> view = family.PinView();
  if (view == nullptr) return false;
  if (work.request == nullptr) TakeRequest(family, view->runs, work);
  if (!family.options().auto_compaction) return !work.merges.empty();

  std::span<const std::shared_ptr<const Run>> free = view->runs;
  while (!work.merges.empty() && !free.empty() &&
         free.back()->id() <= work.merges.back().newest_run()) {
    free = free.first(free.size() - 1);
  }
  const std::vector<RunShape> shapes = ShapesOf(free);
  const size_t older_runs = view->runs.size() - free.size();
  const Statistics counts = Sum(family.counters());
  const bool quiet =
      work.merges.empty() && (settlers_ > 0 || work.quiet_at == counts[Metric::kFlushes]);
  if (const std::optional<Pick> pick =
          PickRuns(shapes, older_runs, quiet ? Pace::kQuiet : Pace::kBusy)) {
    work.merges.push_back(Merge::OfRuns(free.subspan(pick->first, pick->count)));
  } else if (work.merges.empty() && !work.waiting_since &&
             PickRuns(shapes, older_runs, Pace::kQuiet)) {
    work.waiting_since = counts;
    context_.quiet_check.WakeAfter(kQuietPeriod);
  }
  return !work.merges.empty();
}

// A request takes the place of the merges under way, which may stop after any step.
void Compactor::TakeRequest(const FamilyState& family, const Runs& runs, Work& work) {
  const MutexLock lock(mutex_);
  while (work.request == nullptr) {
    const auto next = std::ranges::find(requests_, family.id(), &Request::family);
    if (next == requests_.end()) return;
    std::shared_ptr<Request> request = std::move(*next);
    requests_.erase(next);
    if (std::optional<Merge> merge = Merge::OfRange(runs, request->range)) {
      work.merges.clear();
      work.merges.push_back(std::move(*merge));
      work.request = std::move(request);
    } else {
      request->done = true;
    }
  }
}

// An error that goes to a request is not the task's, which would try again.
Status Compactor::Advance(FamilyState& family, Work& work) {
  const Status status = work.merges.back().Step(context_, catalog_, family);
  if (status.ok() && !work.merges.back().done()) return {};
  work.merges.pop_back();
  if (status.ok()) {
    family.counters().Local().Add(Metric::kCompactions);
    context_.Log(LogLevel::kInfo, "finished a compaction of family ", family.id());
  } else if (status.code() != StatusCode::kClosed) {
    context_.Log(LogLevel::kError, "a compaction failed: ", status.ToString());
    work.merges.clear();
  }
  if (work.request == nullptr || !work.merges.empty())
    return status.code() == StatusCode::kClosed ? Status() : status;
  work.request->status = status;
  std::exchange(work.request, nullptr)->done = true;
  return {};
}

Status Compactor::CheckQuiet() {
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    Work& work = work_[family->id()];
    const std::optional<Statistics> before = std::exchange(work.waiting_since, std::nullopt);
    if (!before) continue;
    const Statistics now = Sum(family->counters());
    const auto growth = [&](Metric metric) { return now[metric] - (*before)[metric]; };
    if (growth(Metric::kKeysWritten) * kQuietReadsForEachWrite <=
        growth(Metric::kLookups) + growth(Metric::kSeeks)) {
      work.quiet_at = now[Metric::kFlushes];
    }
  }
  context_.compaction.Wake();
  return {};
}

Status Compactor::Compact(FamilyState& family, const KeyRange& range) {
  const auto request = std::make_shared<Request>();
  request->family = family.id();
  request->range = range;
  {
    const MutexLock lock(mutex_);
    requests_.push_back(request);
  }
  // The task fails when another family's merge does, which is no reason to give up.
  const auto ended = [&] { return request->done || !family.live() || context_.closing; };
  while (!ended()) static_cast<void>(context_.compaction.RunUntil(ended));
  const MutexLock lock(mutex_);
  std::erase(requests_, request);
  return request->done ? request->status : Closed();
}

Status Compactor::Settle() {
  ++settlers_;
  Status status = context_.compaction.RunUntilIdle();
  --settlers_;
  return status;
}

}  // namespace tamis::internal
