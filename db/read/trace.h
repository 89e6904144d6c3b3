// A lookup reports its steps to a listener: NoTrace for Get, and StepTrace for Explain. Both calls
// thus run the same code, so an explanation cannot drift from what a Get really does.
#pragma once

#include <cstddef>
#include <vector>

#include "db/tree/view.h"
#include "tamis/inspect.h"
#include "tamis/statistics.h"
#include "util/counters.h"

namespace tamis::internal {

// Returns a step with no outcome yet for each memstore and table, newest first.
std::vector<ReadStep> BlankSteps(const View& view);

struct NoTrace {
  static void Begin(const View& /*view*/, const Counters& /*counters*/) {}
  static void NoteMemstore(size_t /*memstore*/, ReadStep::Outcome /*outcome*/) {}
  static void BeginRun(size_t /*run*/, const FileRef* /*file*/, size_t /*chunk*/) {}
  static ReadStep* step() { return nullptr; }
  static void EndTable(ReadStep::Outcome /*outcome*/, bool /*filtered*/) {}
};

class StepTrace {
 public:
  explicit StepTrace(std::vector<ReadStep>& steps) : steps_(steps) {}

  // `counters` belong to the calling thread, so whatever they gain is due to this read.
  void Begin(const View& view, const Counters& counters);
  void NoteMemstore(size_t memstore, ReadStep::Outcome outcome);
  // Runs come in order. `file` is null if the key is outside all of the run's files.
  void BeginRun(size_t run, const FileRef* file, size_t chunk);
  // These two refer to the file that was last given to BeginRun.
  ReadStep* step() const { return step_; }
  void EndTable(ReadStep::Outcome outcome, bool filtered);

 private:
  std::vector<ReadStep>& steps_;
  const View* view_ = nullptr;
  const Counters* counters_ = nullptr;
  size_t next_step_ = 0;
  ReadStep* step_ = nullptr;
  Statistics before_;
};

}  // namespace tamis::internal
