// Reading logs past damage. Unlike a replay, this does not give a prefix of history.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "db/admin/verify/manifest_remains.h"
#include "db/admin/verify/problems.h"
#include "db/log/log_replay.h"
#include "db/store/folder/folder_store.h"

namespace tamis::internal {

struct LogGap {
  uint64_t log;   // the file in which it shows; 0 if there is no log
  Sequence last;  // of the writes that are missing; kMaxSequence if that is unknown
};

struct SalvagedLogs {
  Sequence last = 0;
  std::vector<LogGap> gaps;
};

// Gives `apply`, unless it is null, the operations of every whole batch in the logs of `state`. An
// error is that of `apply`.
Result<SalvagedLogs> SalvageLogs(FolderStore& store, const Edit& state,
                                 const ReplayOperation& apply, Problems& problems);

// Completes a manifest that is not whole. It works out the logs, their limits and their base from
// `files`.
void DeduceLogs(FolderStore& store, std::span<const NumberedFile> files, ManifestRemains& manifest,
                Problems& problems);

}  // namespace tamis::internal
