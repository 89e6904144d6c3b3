#pragma once

#include <cstdint>
#include <vector>

#include "db/compaction/picker.h"
#include "db/version/view.h"
#include "tamis/options.h"

namespace tamis::internal {

// Judges a family's tree from metadata alone. The picker's input and a merge's choice of files both
// come from here, so what a merge was picked for is what it mends, and it is not picked again.
class Survey {
 public:
  // `snapshots` rise.
  Survey(Runs runs, const FamilyOptions& options, const std::vector<Sequence>& snapshots);

  const Runs& runs() const { return runs_; }
  // Newest first.
  std::vector<RunShape> Shapes() const;

  // Whether `file` gains by a rewrite into `run`, though nothing is merged with it.
  bool NeedsRewrite(const FileRef& file, uint64_t run) const {
    return Reclaimable(file, run) > 0 || HasWeakFilter(file);
  }
  // Far smaller than a flush gives, so worth joining to a neighbour.
  bool IsTiny(const FileRef& file) const;
  // Whether the memstore's log and deletes hold enough space for a flush before it is full.
  bool IsWorthFlushing(const Memstore& memstore) const;

 private:
  uint64_t Reclaimable(const FileRef& file, uint64_t run) const;
  bool HasWeakFilter(const FileRef& file) const;

  const Runs runs_;
  const FamilyOptions options_;
  const Sequence oldest_snapshot_;
};

}  // namespace tamis::internal
