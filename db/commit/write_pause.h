#pragma once

#include <vector>

#include "db/tree/family_state.h"
#include "util/executor.h"

namespace tamis::internal {

// While this lives, the Throttle admits no write to its families. Writes that were admitted before
// still go on.
class WritePause {
 public:
  explicit WritePause(Executor& executor) : executor_(executor) {}
  WritePause(const WritePause&) = delete;
  WritePause& operator=(const WritePause&) = delete;
  ~WritePause() {
    for (FamilyState* family : families_) --family->pauses;
    if (!families_.empty()) executor_.Notify();
  }

  void Add(FamilyState& family) { ++families_.emplace_back(&family)->pauses; }

 private:
  Executor& executor_;
  std::vector<FamilyState*> families_;
};

}  // namespace tamis::internal
