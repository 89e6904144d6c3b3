#include "db/read_only.h"

#include <algorithm>
#include <set>
#include <utility>

#include "db/folder.h"
#include "db/log/log_replay.h"
#include "db/recovery.h"
#include "db/version/manifest.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

Result<Edit> ReadState(const Context& context) {
  TAMIS_ASSIGN_OR_RETURN(ManifestContents contents,
                         ReadManifest(*context.file_system, context.directory));
  return std::move(contents.state);
}

std::set<uint64_t> FilesOf(const Edit& state, bool with_logs) {
  std::set<uint64_t> numbers;
  for (const auto& [number, table] : state.tables) numbers.insert(number);
  for (const auto& [number, limit] : state.logs) {
    if (with_logs) numbers.insert(number);
  }
  return numbers;
}

Status UnpinAllBut(FilePins& pins, const std::set<uint64_t>& numbers) {
  uint64_t first = 1;
  for (const uint64_t number : numbers) {
    if (number > first) TAMIS_RETURN_IF_ERROR(pins.Unpin(first, number));
    first = number + 1;
  }
  return pins.Unpin(first, FilePins::kEnd);
}

// Reads the manifest until all that it lists was pinned before. Files yet to be made are pinned
// from the start, or a busy writer could stay ahead for ever.
Result<Edit> PinAndReadAgain(const Context& context, FilePins& pins, Edit state) {
  const uint64_t unmade = std::clamp<uint64_t>(state.next_file_number, 1, FilePins::kEnd - 1);
  TAMIS_RETURN_IF_ERROR(pins.Pin(unmade, FilePins::kEnd));
  std::set<uint64_t> pinned;
  for (bool read = false;; read = true) {
    const size_t before = pinned.size();
    for (const uint64_t number : FilesOf(state, /*with_logs=*/true)) {
      if (number < unmade && pinned.insert(number).second)
        TAMIS_RETURN_IF_ERROR(pins.Pin(number, number + 1));
    }
    if (read && pinned.size() == before) break;
    TAMIS_ASSIGN_OR_RETURN(state, ReadState(context));
  }
  TAMIS_RETURN_IF_ERROR(UnpinAllBut(pins, FilesOf(state, /*with_logs=*/true)));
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

Status LoadState(Context& context, FrozenState& frozen) {
  const Edit& state = frozen.state;
  TAMIS_RETURN_IF_ERROR(CheckManifestIsWhole(context, state));
  TAMIS_ASSIGN_OR_RETURN(frozen.runs, OpenTables(context, state));
  frozen.memstores.clear();
  const auto apply = [&](Sequence sequence, const Operation& operation) {
    if (!state.Awaits(operation.family, sequence)) return Status();
    std::shared_ptr<Memstore>& memstore = frozen.memstores[operation.family];
    if (memstore == nullptr) {
      const size_t share = context.budget.limit() / 2 / state.families.size();
      memstore = std::make_shared<Memstore>(
          context.budget,
          std::min(share, state.families.at(operation.family).options.memstore_size));
    }
    Redo(context, sequence, operation, *memstore, frozen.runs[operation.family]);
    return Status();
  };
  TAMIS_ASSIGN_OR_RETURN(context.last_sequence, ReplayLogs(context, state, apply));
  context.next_file_number = state.next_file_number;
  context.time.AdvanceTo(state.time);
  return {};
}

}  // namespace

Result<FrozenState> Freeze(Context& context) {
  constexpr int kMostAttempts = 100;
  Result<Edit> state = ReadState(context);
  if (!state.ok()) {
    TAMIS_RETURN_IF_ERROR(CheckHoldsDatabase(*context.file_system, context.directory));
    state = ReadState(context);
    TAMIS_RETURN_IF_ERROR(state.status());
  }
  FrozenState frozen;
  Result<std::unique_ptr<FilePins>> pins =
      context.file_system->OpenPins(context.directory / kLockName);
  if (pins.status().code() != StatusCode::kNotFound) {
    TAMIS_ASSIGN_OR_RETURN(frozen.pins, std::move(pins));
  }

  for (int attempt = 1;; ++attempt) {
    frozen.state = std::move(*state);
    if (frozen.pins != nullptr) {
      TAMIS_ASSIGN_OR_RETURN(frozen.state,
                             PinAndReadAgain(context, *frozen.pins, std::move(frozen.state)));
    }
    Status status = LoadState(context, frozen);
    if (status.ok()) break;
    // The writer may have cancelled a failed write since the manifest was read.
    state = ReadState(context);
    if (!state.ok() || state->logs == frozen.state.logs || attempt == kMostAttempts) return status;
  }
  if (frozen.pins != nullptr)
    TAMIS_RETURN_IF_ERROR(UnpinAllBut(*frozen.pins, FilesOf(frozen.state, /*with_logs=*/false)));
  return frozen;
}

}  // namespace tamis::internal
