#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <stop_token>
#include <vector>

#include "db/commit/writer.h"
#include "db/engine/context.h"
#include "db/jobs/compaction/merge.h"
#include "db/jobs/compaction/pace_gauge.h"
#include "db/jobs/compaction/survey.h"
#include "db/log/log_set.h"
#include "db/tree/catalog.h"
#include "tamis/key_range.h"
#include "tamis/progress.h"
#include "util/mutex.h"

namespace tamis::internal {

// Chooses merges and runs their steps, taking the families in turn. Between two steps of a long
// merge it looks at the runs that were flushed since, and merges those first if they are due. So
// one thread is enough to keep the count of runs down.
class Compactor {
 public:
  Compactor(Context& context, Catalog& catalog, const LogSet& logs, Writer& writer)
      : context_(context), catalog_(catalog), logs_(logs), writer_(writer) {}

  // The bodies of Context::compaction and Context::pace_check, which share a lane.
  Status Step();
  Status CheckPace();
  // While those cannot run: does only the steps that free tables without writing any.
  Status DropDeadFiles();

  // Any thread may call these. They wait for the work.
  Status Compact(FamilyState& family, const KeyRange& range, const ProgressCallback& progress,
                 const std::stop_token& stop) TAMIS_EXCLUDES(mutex_);
  // Flushes and merges as if every family were quiet, until nothing is due.
  Status Settle();
  // What keeps some runs from being merged, if anything does. It does not wait.
  Status Damage() TAMIS_EXCLUDES(mutex_);

  // After the executor has stopped.
  void Close() { work_.clear(); }

 private:
  struct Request {
    uint32_t family;
    KeyRange range;
    Status status;
    std::atomic<bool> done = false;
    std::atomic<bool> cancelled = false;
    std::atomic<uint64_t> rows = 0;
    std::atomic<uint64_t> rows_read = 0;
  };

  struct Work {
    // Each merge is of newer runs than the one before it, which waits.
    std::vector<Merge> merges;
    std::shared_ptr<Request> request;  // served by the first merge
    PaceGauge gauge;
    uint64_t steps = 0;
    uint64_t flushed_in_round = 0;
    uint64_t weighed_in_round = 0;  // the memstore's range deletes, while busy
    // A merge into this run met damage. It and the older runs are left alone until a Compact
    // succeeds.
    uint64_t damaged_run = 0;
    Status damage;
  };

  void ForgetDroppedFamilies(const Catalog::Families& families);
  Survey SurveyOf(const FamilyState& family, const View& view) const;
  Result<bool> DropDeadFiles(FamilyState& family, Work& work);
  void PublishDamage() TAMIS_EXCLUDES(mutex_);
  bool FlushIfWorthIt(FamilyState& family, const View& view, const Survey& survey, Pace pace,
                      Work& work);
  bool Choose(FamilyState& family, Work& work);
  void TakeRequest(const FamilyState& family, const Runs& runs, Work& work) TAMIS_EXCLUDES(mutex_);
  void ClearCrawledDeletes(FamilyState& family, const View& view, Work& work);
  void FlushEarly(FamilyState& family);
  Status Advance(FamilyState& family, Work& work);

  Context& context_;
  Catalog& catalog_;
  const LogSet& logs_;
  Writer& writer_;
  std::atomic<uint32_t> settlers_ = 0;
  std::atomic<uint64_t> early_flushes_ = 0;
  // A quiet family is flushed once a round at most, so that flushes cannot crowd out merges.
  std::atomic<uint64_t> round_ = 1;

  // Of the lane's thread.
  std::map<uint32_t, Work> work_;
  size_t turn_ = 0;

  Mutex mutex_;
  std::deque<std::shared_ptr<Request>> requests_ TAMIS_GUARDED_BY(mutex_);
  Status damage_ TAMIS_GUARDED_BY(mutex_);
};

}  // namespace tamis::internal
