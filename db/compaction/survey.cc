#include "db/compaction/survey.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "db/compaction/older_runs.h"

namespace tamis::internal {

Survey::Survey(Runs runs, const FamilyOptions& options, const std::vector<Sequence>& snapshots)
    : runs_(std::move(runs)),
      options_(options),
      oldest_snapshot_(snapshots.empty() ? kMaxSequence : snapshots.front()) {}

std::vector<RunShape> Survey::Shapes() const {
  std::vector<RunShape> shapes(runs_.size());
  for (size_t i = 0; i < runs_.size(); ++i) {
    RunShape& shape = shapes[i];
    const bool oldest = i + 1 == runs_.size();
    shape.bytes = runs_[i]->bytes();
    shape.overlaps_next = oldest;
    for (const FileRef& file : runs_[i]->files()) {
      const TableProperties& properties = file.table->properties();
      shape.overlaps_next = shape.overlaps_next ||
                            !runs_[i + 1]->Overlapping(file.smallest(), file.largest()).empty();
      shape.weak_filter |= HasWeakFilter(file);
      shape.garbage += Reclaimable(file, runs_[i]->id());
      // What a file hides, a snapshot from before it still sees.
      if (!oldest && properties.newest_sequence <= oldest_snapshot_)
        shape.garbage += properties.hidden_bytes;
    }
  }
  return shapes;
}

// The file's old versions and deletes, once no snapshot and nothing beneath needs any of them.
uint64_t Survey::Reclaimable(const FileRef& file, uint64_t run) const {
  const TableProperties& properties = file.table->properties();
  if (properties.dead_bytes == 0 || properties.newest_sequence > oldest_snapshot_) return 0;
  if (properties.deletes > 0 && OlderRuns(runs_, run).Overlap(file.smallest(), file.largest()))
    return 0;
  const double share = static_cast<double>(properties.dead_bytes) /
                       static_cast<double>(std::max(properties.raw_bytes, properties.dead_bytes));
  return static_cast<uint64_t>(std::ceil(share * static_cast<double>(file.table->size())));
}

// It wastes more reads than a Ribbon of the family's bits would.
bool Survey::HasWeakFilter(const FileRef& file) const {
  const TableProperties& properties = file.table->properties();
  return properties.provisional_filter && options_.filter == FilterKind::kAuto &&
         properties.false_positive_rate > std::exp2(-options_.bits_per_key - 1);
}

bool Survey::IsTiny(const FileRef& file) const {
  return file.table->size() < std::min(options_.file_size, options_.memstore_size) / 64;
}

bool Survey::IsWorthFlushing(const Memstore& memstore) const {
  constexpr uint64_t kNotWorthAFile = uint64_t{64} << 10;
  uint64_t bytes = 0;
  uint64_t keys = 0;
  for (const auto& run : runs_) {
    bytes += run->bytes();
    keys += run->keys();
  }
  // With no tree yet, only the memstore's own garbage is a reason.
  if (keys == 0 && memstore.overwrites() < memstore.keys() / 4) return false;
  const uint64_t held =
      memstore.bytes() + memstore.deletes() * (bytes / std::max<uint64_t>(keys, 1));
  return held > std::max(bytes / 8, std::min(kNotWorthAFile, options_.memstore_size / 8));
}

}  // namespace tamis::internal
