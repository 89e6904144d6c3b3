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
  }
  return Outcome::kNotThere;
}

template <class Trace>
Match AskMemstores(const View& view, const Query& query, Trace& trace) {
  for (size_t i = 0; i < view.memstores.size(); ++i) {
    const Memstore& memstore = *view.memstores[i];
    if (!memstore.MayContain(query.hash)) {
      trace.NoteMemstore(i, Outcome::kFilterRejected);
      continue;
    }
    const Match match = memstore.Find(query);
    trace.NoteMemstore(i, OutcomeOf(match));
    if (IsAnswer(match)) {
      query.counters.Add(Metric::kMemstoreHits);
      return match;
    }
  }
  return Match::kNone;
}

// For a candidate that no resident filter has rejected.
template <class Trace>
Result<Match> AskTable(const Candidate& candidate, const Query& query, bool filters_only,
                       Trace& trace) {
  TAMIS_ASSIGN_OR_RETURN(const Table::Verdict verdict,
                         candidate.Decide(query.hash, query.counters));
  if (verdict == Table::Verdict::kNo) {
    trace.EndTable(Outcome::kFilterRejected, /*filtered=*/true);
    return Match::kNone;
  }
  if (filters_only) return Match::kPut;
  KeyFinder finder;
  TAMIS_ASSIGN_OR_RETURN(const Match match,
                         finder.Find(*candidate.file->table, candidate.chunk, query, trace.step()));
  candidate.CountResult(verdict, match, query.counters);
  trace.EndTable(OutcomeOf(match), verdict == Table::Verdict::kMaybe);
  return match;
}

template <class Trace>
Result<bool> Read(Context& context, FamilyState& family, const LookupRequest& request,
                  Trace trace) {
  const uint64_t hash = HashKey(request.key);
  const Epochs::Guard guard(context.epochs);
  const View* view = family.view();
  if (view == nullptr) return Closed();
  const Query query{request.key,
                    hash,
                    context.SequenceAfterView(request.snapshot),
                    request.value,
                    family.counters().Local(),
                    request.fill_cache};
  query.counters.Add(Metric::kLookups);
  trace.Begin(*view, query.counters);
  for (const auto& memstore : view->memstores) memstore->PrefetchFilter(hash);

  const Runs& runs = view->runs;
  std::array<Candidate, kRunsAtOnce> candidates;  // NOLINT(*-member-init): filled before each use
  const auto locate_from = [&](size_t first) {
    const size_t count = std::min(kRunsAtOnce, runs.size() - first);
    for (size_t i = 0; i < count; ++i)
      candidates[i] = Candidate::Locate(*runs[first + i], query.key, hash);
  };
  locate_from(0);
  if (const Match match = AskMemstores(*view, query, trace); IsAnswer(match))
    return match == Match::kPut;

  for (size_t run = 0; run < runs.size(); ++run) {
    if (run % kRunsAtOnce == 0 && run > 0) locate_from(run);
    const Candidate& candidate = candidates[run % kRunsAtOnce];
    trace.BeginRun(run, candidate.file, candidate.chunk);
    if (candidate.file == nullptr) continue;
    if (candidate.RejectedAtOnce(hash, query.counters)) {
      trace.EndTable(Outcome::kFilterRejected, /*filtered=*/true);
      continue;
    }
    TAMIS_ASSIGN_OR_RETURN(const Match match,
                           AskTable(candidate, query, request.filters_only, trace));
    if (IsAnswer(match)) return match == Match::kPut;
  }
  return false;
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
