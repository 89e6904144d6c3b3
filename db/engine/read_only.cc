#include "db/engine/read_only.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "db/engine/recovery.h"
#include "db/log/log_replay.h"
#include "db/store/folder.h"
#include "db/store/manifest.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

Result<Edit> ReadState(const Context& context) {
  TAMIS_ASSIGN_OR_RETURN(ManifestContents contents,
                         ReadManifest(*context.file_system, context.directory));
  return std::move(contents.state);
}

// Leaves the pins of the tables, and with `with_logs` all from the first log to the last. A lock
// for each log would be slow.
Status UnpinUnneeded(FilePins& pins, const Edit& state, bool with_logs) {
  std::map<uint64_t, uint64_t> kept;  // the first number of a stretch, and its last
  for (const auto& [number, table] : state.tables) kept[number] = number;
  if (with_logs && !state.logs.empty())
    kept[state.logs.begin()->first] = state.logs.rbegin()->first;
  uint64_t next = 1;
  for (const auto& [first, last] : kept) {
    if (last >= FilePins::kEnd - 1) break;
    if (first > next) TAMIS_RETURN_IF_ERROR(pins.Unpin(next, first));
    next = std::max(next, last + 1);
  }
  return pins.Unpin(next, FilePins::kEnd);
}

// The writer looks at a pin only after the manifest has dropped its file. So with everything pinned
// beforehand, all that the manifest lists is safe.
Result<Edit> ReadPinnedState(const Context& context, FilePins* pins) {
  if (pins != nullptr) TAMIS_RETURN_IF_ERROR(pins->Pin(1, FilePins::kEnd));
  Result<Edit> state = ReadState(context);
  if (state.ok() && pins != nullptr)
    TAMIS_RETURN_IF_ERROR(UnpinUnneeded(*pins, *state, /*with_logs=*/true));
  return state;
}

// A later log with writes is the work of a live writer if the manifest has since come to list
// later logs too. Those writes came after the open began, so `state` will do.
Status CheckManifestIsWhole(Context& context, const Edit& state) {
  TAMIS_ASSIGN_OR_RETURN(const std::vector<NumberedFile> files,
                         ListNumberedFiles(*context.file_system, context.directory));
  Status status = CheckNoLaterLog(context, state, files);
  if (status.ok()) return {};
  TAMIS_ASSIGN_OR_RETURN(const Edit later, ReadState(context));
  return later.logs != state.logs ? Status() : status;
}

// `state` for a replay that ends at `end`, or with the last write that its tables may hold. With no
// end, the replay accepts families that were made later.
Edit ForReplay(Edit state, const std::optional<LogPosition>& end) {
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

// False if the logs have run ahead of the manifest. It then sets `end`, and is never false again.
Result<bool> LoadState(Context& context, FrozenState& frozen, std::optional<LogPosition>& end) {
  const Edit& state = frozen.state;
  TAMIS_RETURN_IF_ERROR(CheckManifestIsWhole(context, state));
  TAMIS_ASSIGN_OR_RETURN(frozen.runs, OpenTables(context, state));
  frozen.memstores.clear();
  bool ahead = false;
  const auto apply = [&](Sequence sequence, const Operation& operation) {
    ahead |= operation.family >= state.next_family_id ||
             (operation.kind == Operation::Kind::kLoad && sequence > state.durable);
    RedoInMemory(context, state, frozen.runs, frozen.memstores, sequence, operation);
    return Status();
  };
  TAMIS_ASSIGN_OR_RETURN(const LogPosition reached,
                         ReplayLogsToPosition(context, ForReplay(state, end), apply));
  context.last_sequence = reached.sequence;
  context.sealed_log_bytes = reached.bytes;
  context.next_file_number = state.next_file_number;
  if (end) return true;
  TAMIS_ASSIGN_OR_RETURN(const Edit later, ReadState(context));
  // The counter also shows a family that has been made and dropped again.
  const bool same_families =
      later.families == state.families && later.next_family_id == state.next_family_id;
  if (!ahead && same_families && !HasLostALoad(state, later)) return true;
  end = reached;
  return false;
}

}  // namespace

Result<FrozenState> Freeze(Context& context) {
  constexpr int kMostAttempts = 100;
  // The lock file is made before the manifest, so a database that is being created has it by now.
  if (!context.file_system->FileSize(context.directory / kManifestName).ok())
    TAMIS_RETURN_IF_ERROR(CheckHoldsDatabase(*context.file_system, context.directory));
  FrozenState frozen;
  TAMIS_RETURN_IF_ERROR(context.folder.Share());
  FilePins* const pins = context.folder.pins();

  TAMIS_ASSIGN_OR_RETURN(frozen.state, ReadPinnedState(context, pins));
  std::optional<LogPosition> end;
  for (int attempt = 1;; ++attempt) {
    const Result<bool> loaded = LoadState(context, frozen, end);
    if (loaded.ok() && *loaded) break;
    TAMIS_ASSIGN_OR_RETURN(Edit state, ReadPinnedState(context, pins));
    // The writer may have cancelled a failed write since the manifest was read.
    if (!loaded.ok() && (state.logs == frozen.state.logs || attempt >= kMostAttempts))
      return loaded.status();
    frozen.state = std::move(state);
  }
  if (pins != nullptr)
    TAMIS_RETURN_IF_ERROR(UnpinUnneeded(*pins, frozen.state, /*with_logs=*/false));
  context.time.Resume(frozen.state.time, frozen.state.clock_lead);
  WarnIfOverBudget(context);
  return frozen;
}

}  // namespace tamis::internal
