#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_set>

#include "db/commit/batch.h"
#include "db/tree/timeline.h"
#include "tamis/status.h"

namespace tamis::internal {

// Gives StatusCode::kConflict unless every condition of `batch` holds for the writes that are
// visible.
Status JudgeConditions(Timeline& timeline, const Batch& batch);

// The keys of writes that are in the log, but not visible before their sync.
class PendingKeys {
 public:
  // Says whether `pending` may change what a condition of `batch` finds. `pending` only grows from
  // one call to the next, and only its new batches are read.
  bool MayAffect(std::span<const Batch* const> pending, const Batch& batch);

 private:
  size_t batches_read_ = 0;
  std::unordered_set<uint64_t> hashes_;
  bool has_range_ = false;
};

}  // namespace tamis::internal
