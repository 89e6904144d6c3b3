#include "db/read/prefix_filter.h"

#include <optional>
#include <string>
#include <string_view>

#include "util/error.h"

namespace tamis::internal {
namespace {

// Returns the `length` bytes that every key of the range starts with, if there are such.
std::optional<std::string_view> PrefixOf(const KeyRange& range, size_t length) {
  if (length == 0 || range.begin_key().size() < length) return std::nullopt;
  const std::string_view prefix = std::string_view(range.begin_key()).substr(0, length);
  const std::optional<std::string> limit = KeyRange::Prefix(prefix).end_key();
  if (limit && (!range.end_key() || *range.end_key() > *limit)) return std::nullopt;
  return prefix;
}

Result<bool> MayHaveKeys(const Table& table, const KeyRange& range, Counters& counters) {
  const std::optional<std::string_view> prefix = PrefixOf(range, table.properties().prefix_length);
  if (!prefix || table.chunk_count() == 0) return table.chunk_count() > 0;
  counters.Add(Metric::kPrefixProbes);
  // A chunk knows only the prefixes of its own keys, and the range may lie across several.
  const size_t last = range.end_key() ? table.ChunkOf(*range.end_key()) : table.chunk_count() - 1;
  const Epochs::Guard guard(table.memory().epochs);
  for (size_t chunk = table.ChunkOf(range.begin_key()); chunk <= last; ++chunk) {
    TAMIS_ASSIGN_OR_RETURN(const Table::Verdict verdict,
                           table.Probe(chunk, HashPrefix(*prefix), counters));
    if (verdict != Table::Verdict::kNo) return true;
  }
  counters.Add(Metric::kPrefixRejections);
  return false;
}

}  // namespace

Result<std::span<const FileRef>> FilesToScan(const Run& run, const KeyRange& range,
                                             Counters& counters) {
  const std::span<const FileRef> files = run.Overlapping(range);
  // If there are two files or more, each begins or ends in the range, and so has keys there.
  if (files.size() != 1) return files;
  TAMIS_ASSIGN_OR_RETURN(const bool needed, MayHaveKeys(*files.front().table, range, counters));
  return needed ? files : files.first(0);
}

}  // namespace tamis::internal
