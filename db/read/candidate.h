// The steps of a point read in one run, which single and batched reads share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "db/version/view.h"
#include "table/query.h"
#include "table/table.h"
#include "util/counters.h"
#include "util/cpu.h"
#include "util/error.h"

namespace tamis::internal {

// The one place in a run where a key can be. It needs an epoch guard.
struct Candidate {
  struct Question {
    const Run& run;
    std::string_view key;
    uint64_t hash;
  };

  // Fills in `candidates`, where `ask(i)` gives the run, key and hash of each, and starts to fetch
  // the parts of the filters that they need. Each step may miss the cache, so all candidates take
  // one before any takes the next.
  template <class Ask>
  [[gnu::always_inline]] static void Locate(std::span<Candidate> candidates, Ask ask) {
    for (size_t i = 0; i < candidates.size(); ++i) {
      const auto [run, key, hash] = ask(i);
      Candidate& candidate = candidates[i] = {run.FileOf(key), 0, nullptr};
      if (!candidate.has_rows()) continue;
      candidate.chunk = candidate.file->table->ChunkOf(key);
      candidate.file->table->PrefetchChunk(candidate.chunk);
    }
    for (Candidate& candidate : candidates) {
      if (!candidate.has_rows()) continue;
      candidate.filter = candidate.file->table->ResidentFilter(candidate.chunk);
      if (candidate.filter != nullptr)
        Prefetch(candidate.filter, sizeof(FilterChunk) + kCacheLineSize - 1);
    }
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (candidates[i].filter != nullptr) candidates[i].filter->Prefetch(ask(i).hash);
    }
  }

  bool has_rows() const { return file != nullptr && file->table->chunk_count() > 0; }

  // Before the rows are asked.
  void NoteRangeDeletes(Query& query) const {
    query.range_deleted = file->table->range_deletes().NewestOver(query.key, query.sequence);
  }

  // Whether a resident filter rules the key out: the usual end, and one that cannot fail.
  bool RejectedAtOnce(uint64_t hash, Counters& counters) const {
    if (filter == nullptr || filter->MayContain(hash)) return false;
    CountRejection(counters);
    return true;
  }

  // If it was not. This may read the chunk.
  Result<Table::Verdict> Decide(uint64_t hash, Counters& counters) const {
    if (file->table->chunk_count() == 0) return Table::Verdict::kNo;
    Table::Verdict verdict = Table::Verdict::kMaybe;
    if (filter == nullptr) {
      TAMIS_ASSIGN_OR_RETURN(verdict, file->table->Probe(chunk, hash, counters));
    }
    if (verdict == Table::Verdict::kNo) CountRejection(counters);
    if (verdict == Table::Verdict::kMaybe) counters.Add(Metric::kFilterProbes);
    return verdict;
  }

  // After the data was searched.
  void CountResult(Table::Verdict verdict, Match match, Counters& counters) const {
    if (verdict != Table::Verdict::kMaybe || match != Match::kNone) return;
    counters.Add(Metric::kFilterFalsePositives);
    file->table->tally().AddFalsePositive();
  }

  void CountRejection(Counters& counters) const {
    counters.Add(Metric::kFilterProbes);
    counters.Add(Metric::kFilterRejections);
    file->table->tally().AddRejection();
  }

  const FileRef* file;  // null if no file's key range holds the key
  size_t chunk;
  const FilterChunk* filter;  // null unless resident
};

}  // namespace tamis::internal
