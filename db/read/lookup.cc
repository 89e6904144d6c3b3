#include "db/read/lookup.h"

#include <algorithm>
#include <array>

#include "db/read/candidate.h"
#include "db/read/trace.h"
#include "table/key_finder.h"
#include "util/error.h"
#include "util/hash.h"

namespace tamis::internal {
namespace {

using Outcome = ReadStep::Outcome;

// The filters of this many runs are fetched from memory at once.
constexpr size_t kRunsAtOnce = 8;

// A bit for each of this thread's last four lookups: whether it went past the filter of the oldest
// run, which has most keys. Only a hint of what to prefetch.
constinit thread_local uint8_t recent_finds = 0;

Outcome OutcomeOf(Match match) {
  switch (match) {
    case Match::kNone:
      return Outcome::kNotThere;
    case Match::kTooNew:
      return Outcome::kTooNew;
    case Match::kPut:
      return Outcome::kFound;
    case Match::kDelete:
      return Outcome::kDeleted;
    case Match::kExpired:
      return Outcome::kExpired;
    case Match::kRangeDeleted:
      return Outcome::kRangeDeleted;
  }
  return Outcome::kNotThere;
}

template <class Trace>
Match AskMemstores(const View& view, Query& query, Trace& trace) {
  for (size_t i = 0; i < view.memstores.size(); ++i) {
    const Memstore& memstore = *view.memstores[i];
    query.range_deleted = memstore.range_deletes().NewestOver(query.key, query.sequence);
    const bool maybe = memstore.MayContain(query.hash);
    const Match match = query.Conclude(maybe ? memstore.Find(query) : Match::kNone);
    trace.NoteMemstore(i, maybe || IsAnswer(match) ? OutcomeOf(match) : Outcome::kFilterRejected);
    if (IsAnswer(match)) {
      query.counters.Add(Metric::kMemstoreHits);
      return match;
    }
  }
  return Match::kNone;
}

// For a table whose filter said "no", or that has no rows.
template <class Trace>
Match PassTable(const Candidate& candidate, const Query& query, Trace& trace) {
  const Match match = query.Conclude(Match::kNone);
  const bool filtered = candidate.file->table->chunk_count() > 0;
  trace.EndTable(IsAnswer(match) ? OutcomeOf(match)
                 : filtered      ? Outcome::kFilterRejected
                                 : Outcome::kOutsideRange,
                 filtered);
  return match;
}

// For a candidate that no resident filter has rejected.
template <class Trace>
Result<Match> AskTable(const Candidate& candidate, Query& query, bool filters_only, Trace& trace) {
  TAMIS_ASSIGN_OR_RETURN(const Table::Verdict verdict,
                         candidate.Decide(query.hash, query.counters));
  if (verdict == Table::Verdict::kNo) return PassTable(candidate, query, trace);
  if (filters_only) return Match::kPut;
  KeyFinder finder;
  TAMIS_ASSIGN_OR_RETURN(Match match,
                         finder.Find(*candidate.file->table, candidate.chunk, query, trace.step()));
  candidate.CountResult(verdict, match, query.counters);
  match = query.Conclude(match);
  trace.EndTable(OutcomeOf(match), verdict == Table::Verdict::kMaybe);
  return match;
}

template <class Trace>
Result<bool> Read(Context& context, FamilyState& family, const LookupRequest& request,
                  Trace trace) {
  const uint64_t hash = HashKey(request.key);
  const Epochs::Guard guard(context.epochs);
  const View* view = family.view();
  if (view == nullptr) return family.DetachedError();
  Query query{request.key,
              hash,
              context.SequenceAfterView(request.snapshot),
              request.value,
              family.counters().Local(),
              request.fill_cache,
              context.time.Now()};
  query.counters.Add(Metric::kLookups);
  trace.Begin(*view, query.counters);
  for (const auto& memstore : view->memstores) memstore->PrefetchFilter(hash);

  const Runs& runs = view->runs;
  std::array<Candidate, kRunsAtOnce> candidates;  // NOLINT(*-member-init): filled before each use
  const auto locate_from = [&](size_t first) {
    const size_t count = std::min(kRunsAtOnce, runs.size() - first);
    const size_t likely = recent_finds != 0 ? runs.size() - 1 - first : count;
    Candidate::Locate(
        {candidates.data(), count},
        [&](size_t i) { return Candidate::Question{*runs[first + i], query.key, hash}; }, likely);
  };
  locate_from(0);
  recent_finds >>= 1;
  if (request.before_write) view->memstores.front()->PrefetchForWrite(request.key);
  Match match = AskMemstores(*view, query, trace);
  for (size_t run = 0; run < runs.size() && !IsAnswer(match); ++run) {
    if (run % kRunsAtOnce == 0 && run > 0) locate_from(run);
    const Candidate& candidate = candidates[run % kRunsAtOnce];
    trace.BeginRun(run, candidate.file, candidate.chunk);
    if (candidate.file == nullptr) continue;
    candidate.NoteRangeDeletes(query);
    if (candidate.RejectedAtOnce(hash, query.counters)) {
      match = PassTable(candidate, query, trace);
    } else {
      TAMIS_ASSIGN_OR_RETURN(match, AskTable(candidate, query, request.filters_only, trace));
      if (run + 1 == runs.size()) recent_finds |= 8;
    }
  }
  if (request.ttl != nullptr) *request.ttl = TimeLeft(query.expiry, query.now);
  return match == Match::kPut;
}

}  // namespace

Result<bool> Lookup(Context& context, FamilyState& family, const LookupRequest& request) {
  return Read(context, family, request, NoTrace());
}

Result<bool> Lookup(Context& context, FamilyState& family, const LookupRequest& request,
                    std::vector<ReadStep>& steps) {
  return Read(context, family, request, StepTrace(steps));
}

}  // namespace tamis::internal
