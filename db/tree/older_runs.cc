#include "db/tree/older_runs.h"

#include <algorithm>

#include "util/hash.h"

namespace tamis::internal {

OlderRuns::OlderRuns(const Runs& runs, uint64_t run)
    : runs_(std::ranges::find_if(runs, [run](const auto& other) { return other->id() < run; }),
            runs.end()) {}

bool OlderRuns::Overlap(std::string_view begin, std::string_view end) const {
  return std::ranges::any_of(
      runs_, [&](const auto& run) { return !run->Overlapping(begin, end).empty(); });
}

const Table* OlderRuns::MayHold(std::string_view key, Counters* reads) const {
  const uint64_t hash = HashKey(key);
  for (const auto& run : runs_) {
    const FileRef* file = run->FileOf(key);
    if (file == nullptr || file->table->chunk_count() == 0) continue;
    const Table& table = *file->table;
    const size_t chunk = table.ChunkOf(key);
    const Epochs::Guard guard(table.memory().epochs);
    if (reads != nullptr) {
      // A file that cannot be read must not stop a flush.
      const Result<Table::Verdict> verdict = table.Probe(chunk, hash, *reads);
      if (!verdict.ok() || *verdict != Table::Verdict::kNo) return &table;
    } else if (const FilterChunk* filter = table.ResidentFilter(chunk);
               filter == nullptr || filter->MayContain(hash)) {
      return &table;
    }
  }
  return nullptr;
}

}  // namespace tamis::internal
