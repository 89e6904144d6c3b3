#pragma once

#include <cstdint>
#include <functional>

#include "db/engine/context.h"
#include "db/log/operation.h"
#include "db/store/edit.h"
#include "tamis/status.h"

namespace tamis::internal {

using ReplayOperation = std::function<Status(Sequence, const Operation&)>;

// Reads the logs that `state` lists up to the first gap in history, gives `apply` each operation,
// and returns the last sequence. A gap before a point that was synced is corruption. That shows
// only at the end, so a caller that must change nothing on an error first calls this with no
// `apply`.
Result<Sequence> ReplayLogs(const Context& context, const Edit& state,
                            const ReplayOperation& apply);

// A sequence alone would not do: after a failed write, a later log uses the same ones again.
struct LogPosition {
  uint64_t log = 0;
  Sequence sequence = 0;
  uint64_t bytes = 0;  // of the whole records in all the logs
};

// As ReplayLogs, and also says in which log the last write was.
Result<LogPosition> ReplayLogsToPosition(const Context& context, const Edit& state,
                                         const ReplayOperation& apply);

}  // namespace tamis::internal
