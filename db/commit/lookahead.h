#pragma once

#include <utility>

#include "db/commit/batch.h"
#include "db/log/operation.h"
#include "db/memstore/memstore.h"
#include "db/tree/family_state.h"
#include "util/coding.h"

namespace tamis::internal {

// Decodes a batch's operations, and finds each one's place in its memstore a step early. So the
// cache misses of the first operation overlap the append to the log, and those of each later one
// overlap the insert before it. No memstore may be sealed while this lives.
class Lookahead {
 public:
  struct Step {
    Operation operation;
    FamilyState* family;
    Memstore::Place place;
  };

  // `batch` has at least one operation.
  explicit Lookahead(const Batch& batch) TAMIS_REQUIRES(kCommitter)
      : batch_(batch), in_(batch.operations), next_(Prepare()) {}

  // Calls `visit` with each step in turn. This uses the object up.
  template <class Visit>
  void ForEach(Visit visit) TAMIS_REQUIRES(kCommitter) {
    while (!in_.done()) visit(std::exchange(next_, Prepare()));
    visit(next_);
  }

 private:
  Step Prepare() TAMIS_REQUIRES(kCommitter) {
    const Operation operation = DecodeOperation(in_);
    if (operation.family != family_->id()) family_ = &batch_.FamilyOf(operation.family);
    return {operation, family_, family_->memstore().Locate(operation.key)};
  }

  const Batch& batch_;
  Decoder in_;
  FamilyState* family_ = batch_.families.front();  // that of the last operation
  Step next_;
};

}  // namespace tamis::internal
