// Turning a stream of rows into tables, for flushes, compactions and recovery.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "db/engine/context.h"
#include "db/jobs/filter_budget.h"
#include "db/memstore/memstore.h"
#include "db/store/edit.h"
#include "db/tree/older_runs.h"
#include "db/tree/view.h"
#include "table/merger.h"
#include "tamis/key_range.h"
#include "tamis/status.h"

namespace tamis::internal {

struct OutputSpec {
  uint32_t family_id = 0;
  FamilyRecord family;
  FilterPlan filter;
  OlderRuns older = {};
  bool bottom = false;  // `older` has none of the keys, nor any under the range deletes
  // About how many rows will be written, so that a few can be looked up beneath to estimate how
  // much they hide. With 0, none is, and no file is read.
  uint64_t expected_rows = 0;
  size_t most_files = SIZE_MAX;
  std::vector<RangeDelete> range_deletes = {};  // of the same sources as the rows
  uint64_t now = 0;                             // values that have expired by this time are dropped
  FileType type = FileType::kTable;             // scratch files are not synced
  std::function<void(uint64_t)> on_rows = nullptr;  // told now and then how many more were read
  // For a table that speaks for the keys before `end`, or for all that are left.
  std::function<TableLineage(std::optional<std::string_view> end)> lineage = nullptr;
  // What the metadata of the tables that are read says of their rows. An output that goes past it
  // would not fit into the tree.
  KeyRange keys = {};
  Sequence newest_sequence = kMaxSequence;
  // False for a flush, which a close would only have to start again.
  bool stops_at_close = true;
};

// Writes the rows and range deletes that a reader may still need, from where `rows` stands, and
// leaves it at the first key that it did not reach. The files survive power loss; on an error, none
// is left.
Result<std::vector<FileRef>> WriteTables(Context& context, const OutputSpec& spec, Merger& rows);

// Writes, as one run, memstores that lie directly above `runs` and come newest first: with
// kAllVersions sealed ones, and otherwise what is `visible` of any. With `may_read`, it may page in
// some of the runs' filter chunks.
Result<std::vector<FileRef>> WriteMemstores(Context& context, uint32_t family_id,
                                            FamilyRecord family,
                                            std::span<const Memstore* const> memstores,
                                            Sequence visible, const Runs& runs, bool may_read);

// The same for one memstore of a database that is not open yet. The tables enter its `state` and
// the family's `runs`.
Result<std::vector<FileRef>> AddAsNewRun(Context& context, const Memstore& memstore,
                                         Sequence visible, uint32_t family_id, Edit& state,
                                         Runs& runs);

RunFilter FilterOf(const Run& run);

}  // namespace tamis::internal
