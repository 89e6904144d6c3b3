// One compaction: files of several runs become part of the oldest of those runs.
//
// It goes from the lowest key to the highest in steps, and commits each. A step writes one table,
// or a few small ones, or moves files that overlap no other input. An input that a step ends inside
// of gets a floor there, and is deleted once the merge has passed it. So the tree is whole after
// every step, a merge can be left off at any of them, and it needs room for a file for each run,
// not for a second copy of all.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "db/engine/context.h"
#include "db/jobs/compaction/survey.h"
#include "db/jobs/run_writer.h"
#include "db/tree/catalog.h"
#include "db/tree/view.h"
#include "tamis/key_range.h"
#include "tamis/status.h"

namespace tamis::internal {

class Merge {
 public:
  // Of whole runs that are neighbours, newest first.
  static Merge OfRuns(std::span<const std::shared_ptr<const Run>> runs, MergeReason reason);
  // Rewrites every file that overlaps `range`, and whatever lies beneath those. Nullopt if none
  // does.
  static std::optional<Merge> OfRange(const Runs& runs, const KeyRange& range, MergeReason reason);

  // No other merge may touch this run or an older one until this merge has ended.
  uint64_t newest_run() const { return inputs_.front().run; }
  uint64_t target() const { return inputs_.back().run; }
  bool done() const;
  // Of the inputs that are left: Total(&TableProperties::rows).
  uint64_t Total(uint64_t TableProperties::* count) const;

  // Why it was made and what it has done, for the logger.
  std::string Summary() const;

  // Those files have left the tree.
  void Forget(const std::set<uint64_t>& numbers);

  // After an error the merge must be dropped. `on_rows` is as in OutputSpec.
  Status Step(Context& context, Catalog& catalog, FamilyState& family,
              std::function<void(uint64_t)> on_rows);

 private:
  struct Input {
    uint64_t run;
    std::vector<FileRef> files;  // those not yet passed
  };
  // So many files from the front of each input.
  struct Plan {
    std::vector<size_t> counts;
    bool move = false;
  };

  Status DoStep(Context& context, Catalog& catalog, FamilyState& family,
                std::function<void(uint64_t)> on_rows);
  const FileRef* TakeCluster(std::vector<size_t>& counts, size_t& files) const;
  Plan PlanStep(const Survey& survey) const;
  OutputSpec PlanOutput(const Plan& plan, const Runs& runs, const FamilyState& family) const;
  TableLineage LineageOf(const Plan& plan, TableLineage floors,
                         std::optional<std::string_view> end) const;
  Status Move(const Plan& plan, Catalog& catalog, FamilyState& family);
  Status Rewrite(const Plan& plan, const OutputSpec& spec, Context& context, Catalog& catalog,
                 FamilyState& family);

  std::vector<Input> inputs_;  // newest first
  bool rewrite_all_ = false;

  MergeReason reason_ = MergeReason::kGrowth;
  uint64_t bytes_read_ = 0;
  uint64_t bytes_written_ = 0;
  uint64_t bytes_moved_ = 0;
  std::chrono::steady_clock::duration working_time_{};
};

}  // namespace tamis::internal
