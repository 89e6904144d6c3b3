#pragma once

#include <utility>

#include "db/commit/batch.h"
#include "db/log/operation.h"
#include "db/memstore/memstore.h"
#include "db/tree/family_state.h"
#include "util/coding.h"

namespace tamis::internal {

// Goes through a batch's operations, having foreseen each in its memstore a step early. So the
// cache misses of the first overlap the append to the log, and those of the others the insert
// before. It is for the holder of the commit lock, and no memstore may be sealed while it lives.
class Lookahead {
 public:
  struct Step {
    Operation operation;
    FamilyState* family;
    Memstore::Outlook outlook;
  };

  // `batch` has at least one operation.
  explicit Lookahead(const Batch& batch) : batch_(batch), in_(batch.operations), next_(Foresee()) {}

  // Once.
  template <class Visit>
  void ForEach(Visit visit) {
    while (!in_.done()) visit(std::exchange(next_, Foresee()));
    visit(next_);
  }

 private:
  Step Foresee() {
    const Operation operation = DecodeOperation(in_);
    if (operation.family != family_->id()) family_ = &batch_.FamilyOf(operation.family);
    return {operation, family_, family_->memstore().Foresee(operation.key)};
  }

  const Batch& batch_;
  Decoder in_;
  FamilyState* family_ = batch_.families.front();  // of the last operation
  Step next_;
};

}  // namespace tamis::internal
