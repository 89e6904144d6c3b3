#include "db/compaction/compactor.h"

#include <algorithm>
#include <utility>

#include "util/error.h"

namespace tamis::internal {
namespace {

// Rewriting a row costs about as much as an iterator stepping over this many.
constexpr uint64_t kStepsForEachRewrite = 8;

bool Outweighs(uint64_t crawled_rows, uint64_t rewritten_rows) {
  return crawled_rows >= std::max(CrawlMeter::kLeastCost, rewritten_rows * kStepsForEachRewrite);
}

}  // namespace

Status Compactor::Step() {
  const auto families = catalog_.families();
  std::erase_if(work_, [&](const auto& entry) {
    return !std::ranges::binary_search(*families, entry.first, {}, &FamilyState::id);
  });
  // One family's trouble must not hold up the others, so a step fails only if none can go on.
  Status failure;
  for (size_t tried = 0; tried < families->size(); ++tried) {
    FamilyState& family = *(*families)[turn_++ % families->size()];
    Work& work = work_[family.id()];
    if (!Choose(family, work)) {
      // Whoever waits for merges that will not come must be told.
      const std::shared_ptr<const View> view = work.damage.ok() ? nullptr : family.PinView();
      if (view != nullptr && (settlers_ > 0 || view->runs.size() >= kMostRuns)) {
        failure = work.damage;
      }
      continue;
    }
    const Status status = Advance(family, work);
    context_.cleanup.Wake();
    if (status.ok()) {
      context_.compaction.Wake();
      return {};
    }
    failure = status;
  }
  return failure;
}

// Whether the family has a merge to go on with, old or new.
bool Compactor::Choose(FamilyState& family, Work& work) {
  const std::shared_ptr<const View> view = family.PinView();
  if (view == nullptr) return false;
  if (work.request == nullptr) TakeRequest(family, view->runs, work);
  if (!family.options().auto_compaction) return !work.merges.empty();

  const Survey survey(view->runs, family.options(), context_.snapshots.Sequences());
  const Pace pace = !work.merges.empty() ? Pace::kBusy
                    : settlers_ > 0      ? Pace::kQuiet
                                         : work.gauge.pace(Sum(family.counters()));
  // The flush comes first, or its run would call for the same merge again; unless writers are
  // waiting.
  if (pace == Pace::kQuiet && view->runs.size() < kSlowRuns && view->memstores.size() == 1 &&
      work.flushed_in_round != round_ && survey.IsWorthFlushing(*view->memstores.front())) {
    work.flushed_in_round = round_;
    FlushEarly(family);
    return false;
  }
  ClearCrawledDeletes(family, *view, work);

  const uint64_t taken =
      std::max(work.damaged_run, work.merges.empty() ? 0 : work.merges.back().newest_run());
  const auto free = static_cast<size_t>(
      std::ranges::count_if(view->runs, [&](const auto& run) { return run->id() > taken; }));
  const std::vector<RunShape> shapes = survey.Shapes();
  // The picker counts the runs beneath for half, which is wrong for those that damage has frozen.
  const size_t older_runs = (shapes.size() - free) * (work.damage.ok() ? 1 : 2);
  if (const std::optional<Pick> pick = PickRuns(std::span(shapes).first(free), older_runs, pace)) {
    work.merges.push_back(Merge::OfRuns(std::span(view->runs).subspan(pick->first, pick->count)));
  }
  return !work.merges.empty();
}

// A flush drops the deletes whose puts never left the memstore, and a merge of the range the rest.
void Compactor::ClearCrawledDeletes(FamilyState& family, const View& view, Work& work) {
  CrawlMeter& meter = family.crawl_meter();
  const CrawlMeter::Reading crawled = meter.Read();
  const Memstore& memstore = *view.memstores.front();
  if (view.memstores.size() == 1 && memstore.deletes() >= CrawlMeter::kLongStretch &&
      Outweighs(crawled.since_flush, memstore.keys())) {
    meter.Reset(&CrawlMeter::Reading::since_flush);
    FlushEarly(family);
  }
  if (!work.merges.empty() || !work.damage.ok() || !Outweighs(crawled.since_merge, 0)) return;
  std::optional<Merge> merge = Merge::OfRange(view.runs, crawled.latest);
  if (merge && merge->Total(&TableProperties::deletes) > 0 &&
      Outweighs(crawled.since_merge, merge->Total(&TableProperties::rows))) {
    meter.Reset(&CrawlMeter::Reading::since_merge);
    work.merges.push_back(std::move(*merge));
  }
}

void Compactor::FlushEarly(FamilyState& family) {
  if (writer_.Seal(family).ok()) ++early_flushes_;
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

// An error that goes to a request, or is kept as damage, is not the task's, which would try again.
Status Compactor::Advance(FamilyState& family, Work& work) {
  // The newest merge goes first, but the oldest has some of the steps, so that it surely ends.
  const auto merge = ++work.steps % 4 == 0 ? work.merges.begin() : work.merges.end() - 1;
  Status status = merge->Step(context_, catalog_, family);
  if (status.ok() && !merge->done()) return {};
  const uint64_t target = merge->target();
  const bool closed = status.code() == StatusCode::kClosed;
  const bool damaged = status.code() == StatusCode::kCorruption;
  const bool requested = work.request != nullptr && (merge == work.merges.begin() || !status.ok());
  if (status.ok()) {
    work.merges.erase(merge);
    family.counters().Local().Add(Metric::kCompactions);
    context_.Log(LogLevel::kInfo, "finished a compaction of family ", family.id());
  } else {
    work.merges.clear();
    if (!closed) context_.Log(LogLevel::kError, "a compaction failed: ", status.ToString());
  }
  if (damaged) {
    work.damaged_run = std::max(work.damaged_run, target);
    work.damage = status;
  }
  if (!requested) return closed || damaged ? Status() : status;
  if (status.ok()) {
    work.damaged_run = 0;
    work.damage = {};
  }
  work.request->status = std::move(status);
  std::exchange(work.request, nullptr)->done = true;
  return {};
}

Status Compactor::CheckPace() {
  ++round_;
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    if (work_[family->id()].gauge.Sample(Sum(family->counters()))) context_.WatchPace();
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
  ++round_;
  Status status;
  for (bool again = true; again && status.ok();) {
    const uint64_t before = early_flushes_;
    status = context_.flush.RunUntilIdle();
    if (status.ok()) status = context_.compaction.RunUntilIdle();
    again = early_flushes_ != before;
  }
  --settlers_;
  return status;
}

}  // namespace tamis::internal
