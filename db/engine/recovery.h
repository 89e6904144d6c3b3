// From a folder in any state that a crash can leave, to a database that is ready for use.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "db/engine/context.h"
#include "db/log/log_replay.h"
#include "db/log/log_set.h"
#include "db/log/operation.h"
#include "db/memstore/memstore.h"
#include "db/store/edit.h"
#include "db/store/manifest.h"
#include "db/store/reserve.h"
#include "db/tree/view.h"
#include "tamis/options.h"
#include "tamis/status.h"

namespace tamis::internal {

using MemstoreMap = std::map<uint32_t, std::shared_ptr<Memstore>>;  // by family id

struct Recovered {
  std::unique_ptr<Manifest> manifest;
  Edit state;
  std::map<uint32_t, Runs> runs;  // by family id
  OpenedLogs logs;
  MemstoreMap memstores;             // the writes of the logs that were kept
  std::vector<NumberedFile> pinned;  // obsolete, but a reader has them
  std::unique_ptr<Reserve> reserve = nullptr;
};

// Locks the folder, creating the database if the options allow, and sets the context's counters.
//
// Everything is checked before anything is changed. Then the logs are replayed into tables, and one
// new manifest swaps the old logs for those tables and an empty log. No old log is kept: after a
// failed sync the kernel may hold bytes that it will never write, and syncing again would not tell.
//
// A disk that has no room for those tables is the exception, since the open may be the first step
// of emptying it. The old logs are then synced, read again from the device, and kept.
Result<Recovered> Recover(Context& context, const Options& options);

// Writes the operations that `replay` gives to its argument as new runs, which enter `state` and
// `runs`. Their sequences rise.
Status ReplayIntoTables(Context& context, Edit& state, std::map<uint32_t, Runs>& runs,
                        const std::function<Status(const ReplayOperation&)>& replay);

// The steps that a read-only open shares.

// The runs of each family, by its id.
Result<std::map<uint32_t, Runs>> OpenTables(Context& context, const Edit& state);
// A log gets its first record only after the manifest lists it. So a later log with a record means
// that the manifest has lost its end, and the files that it does not list are not leftovers.
Status CheckNoLaterLog(Context& context, const Edit& state, const std::vector<NumberedFile>& files);
// Applies a logged operation to its family's memstore, unless it is in a table already.
void RedoInMemory(Context& context, const Edit& state, std::map<uint32_t, Runs>& runs,
                  MemstoreMap& memstores, Sequence sequence, const Operation& operation);
// Tells the logger if those memstores have taken the database past its memory budget.
void WarnIfOverBudget(const Context& context);

}  // namespace tamis::internal
