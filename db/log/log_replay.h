#pragma once

#include <functional>

#include "db/context.h"
#include "db/log/batch_format.h"
#include "db/version/edit.h"
#include "tamis/status.h"

namespace tamis::internal {

using ReplayOperation = std::function<Status(Sequence, const Operation&)>;

// Reads the logs that `state` lists up to the first gap in history, gives `apply` each operation,
// and returns the last sequence. A gap before a point that was synced is corruption. That shows
// only at the end, so a caller that must change nothing on an error first calls this with no
// `apply`.
Result<Sequence> ReplayLogs(const Context& context, const Edit& state,
                            const ReplayOperation& apply);

}  // namespace tamis::internal
