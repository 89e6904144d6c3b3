#include "db/engine/read_only.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "db/engine/redo.h"
#include "db/log/log_replay.h"
#include "db/tree/table_records.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

Result<Edit> ReadState(FolderStore& store) {
  TAMIS_ASSIGN_OR_RETURN(ManifestContents contents, store.ReadManifest());
  return std::move(contents.state);
}

// The writer looks at a pin only after the manifest has dropped its file. So with everything pinned
// beforehand, all that the manifest lists is safe.
Result<Edit> ReadPinnedState(FolderStore& store) {
  TAMIS_RETURN_IF_ERROR(store.PinAll());
  TAMIS_ASSIGN_OR_RETURN(Edit state, ReadState(store));
  TAMIS_RETURN_IF_ERROR(store.UnpinAllBut(state, /*with_logs=*/true));
  return state;
}

// A later log with writes is the work of a live writer if the manifest has since come to list
// later logs too. Those writes came after the open began, so `state` will do.
Status CheckManifestIsWhole(FolderStore& store, const Edit& state) {
  TAMIS_ASSIGN_OR_RETURN(const std::vector<NumberedFile> files, store.List());
  Status status = CheckNoLaterLog(store, state, files);
  if (status.ok()) return {};
  TAMIS_ASSIGN_OR_RETURN(const Edit later, ReadState(store));
  return later.logs != state.logs ? Status() : status;
}

// Adjusts `state` for a replay that ends at `end`, or with the last write that its tables may hold.
// With no end, the replay accepts families that were made later.
Edit ForReplay(Edit state, const std::optional<LogEnd>& end) {
  if (!end) {
    state.next_family_id = UINT32_MAX;
    return state;
  }
  for (auto& [number, limit] : state.logs)
    limit = std::min(limit, std::max(state.durable, number <= end->log ? end->sequence : 0));
  return state;
}

// A load whose commit failed may stand in a manifest that the writer then replaces, before it takes
// another write. That looks the same as a load that has been merged away.
bool HasLostALoad(const Edit& state, const Edit& later) {
  return std::ranges::any_of(state.tables, [&](const auto& table) {
    return table.second.load_sequence != 0 && !later.tables.contains(table.first);
  });
}

// Opens the tables of the tree's state, and reads its logs. Returns false if the logs do not
// go with that state. It then sets `end`, and returns false again only if they have lost writes.
Result<bool> LoadTree(FolderStore& store, const TableFiles& tables, Timeline& timeline,
                      ReadOnlyState& opened, std::optional<LogEnd>& end) {
  OpenedTree& tree = opened.tree;
  const Edit& state = tree.state;
  TAMIS_RETURN_IF_ERROR(CheckManifestIsWhole(store, state));
  TAMIS_ASSIGN_OR_RETURN(tree.runs, OpenTables(tables, state));
  tree.memstores.clear();
  MemoryRedo redo(tables.memory().budget, timeline.time(), state, tree.runs);
  bool ahead = false;
  const auto apply = [&](Sequence sequence, const Operation& operation) {
    ahead |= operation.family >= state.next_family_id ||
             (operation.kind == Operation::Kind::kLoad && sequence > state.durable);
    redo.Apply(sequence, operation);
    return Status();
  };
  TAMIS_ASSIGN_OR_RETURN(const LogEnd reached,
                         ReplayLogs(store, ForReplay(state, end), apply, /*beside_writer=*/true));
  tree.memstores = redo.TakeMemstores();
  timeline.Publish(reached.sequence);
  opened.log_bytes = reached.bytes;
  if (end && reached.sequence >= end->sequence) return true;

  TAMIS_ASSIGN_OR_RETURN(const Edit later, ReadState(store));
  // The counter also shows a family that has been made and dropped again.
  const bool same_families =
      later.families == state.families && later.next_family_id == state.next_family_id;
  // If a sync of the logs has failed, they may have lost writes that the writer has since put in
  // tables.
  const bool logs_replaced = later.log_base > reached.sequence;
  if (end) return !logs_replaced;
  if (!ahead && same_families && !logs_replaced && !HasLostALoad(state, later)) return true;
  end = reached;
  return false;
}

}  // namespace

Result<ReadOnlyState> OpenReadOnly(FolderStore& store, const TableFiles& tables,
                                   Timeline& timeline) {
  constexpr int kMostAttempts = 100;
  // The lock file is made before the manifest, so a database that is being created has it by now.
  if (!store.ManifestSize().ok())
    TAMIS_RETURN_IF_ERROR(store.LookInside(/*create=*/false).status());
  TAMIS_RETURN_IF_ERROR(store.folder().Share());

  ReadOnlyState opened;
  Edit& state = opened.tree.state;
  TAMIS_ASSIGN_OR_RETURN(state, ReadPinnedState(store));
  std::optional<LogEnd> end;
  for (int attempt = 1;; ++attempt) {
    const Result<bool> loaded = LoadTree(store, tables, timeline, opened, end);
    if (loaded.ok() && *loaded) break;
    TAMIS_ASSIGN_OR_RETURN(Edit later, ReadPinnedState(store));
    // The writer may have cancelled a failed write since the manifest was read.
    if (!loaded.ok() && (later.logs == state.logs || attempt >= kMostAttempts))
      return loaded.status();
    state = std::move(later);
  }
  TAMIS_RETURN_IF_ERROR(store.UnpinAllBut(state, /*with_logs=*/false));
  store.SkipFileNumbersBelow(state.next_file_number);
  timeline.time().Resume(state.time, state.clock_lead);
  WarnIfOverBudget(tables.memory().budget, store.logger());
  return opened;
}

}  // namespace tamis::internal
