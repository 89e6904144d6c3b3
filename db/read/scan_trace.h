// The listener of a scan, through which ExplainScan runs the same code as an Iterator.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "db/tree/view.h"
#include "table/cursor.h"
#include "tamis/inspect.h"
#include "tamis/statistics.h"
#include "util/counters.h"

namespace tamis::internal {

// Sources are a view's memstores and then its runs, counted from zero.
class ScanTrace {
 public:
  // The scan goes forward, on the thread that owns `counters`, so their growth is its alone.
  ScanTrace(const KeyRange& range, const Counters& counters)
      : range_(range), counters_(counters), seen_(counters.Copy()) {}

  void Begin(const View& view);
  // The files of a run that the scan has just chosen.
  void NoteFiles(size_t source, std::span<const FileRef> chosen);
  // The same cursor, which tells of each move.
  std::unique_ptr<Cursor> Watch(size_t source, std::unique_ptr<Cursor> cursor);
  ScanExplanation Finish(uint64_t keys);

 private:
  class Watched;

  // Null for a memstore.
  const Run* RunOf(size_t source) const;
  ReadStep& StepOf(size_t source, const FileRef& file);
  uint64_t TakeGrowth(Metric metric);
  // Gives `step` what was read since the last call.
  void Charge(ReadStep& step);

  const KeyRange& range_;
  const Counters& counters_;
  Statistics seen_;
  const View* view_ = nullptr;
  std::vector<ReadStep> steps_;
  std::vector<size_t> first_steps_;  // by source
};

}  // namespace tamis::internal
