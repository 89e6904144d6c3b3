// Opening beside a writer, which goes on appending to logs, replacing the manifest and deleting
// files.
//
// The writer takes a file out of the manifest, then looks whether it is pinned, and only then
// deletes it. So a file that the manifest lists after it was pinned will stay.
//
// The logs are read after the manifest, so they may hold writes that followed a bulk load, or a
// change of families, which that manifest lacks. The open then starts again from a later manifest,
// and stops in the logs where it did before. So it never has to catch up with the writer.
#pragma once

#include <cstdint>
#include <map>

#include "db/engine/context.h"
#include "db/engine/recovery.h"
#include "db/store/edit.h"
#include "db/tree/view.h"

namespace tamis::internal {

struct FrozenState {
  Edit state;
  std::map<uint32_t, Runs> runs;  // by family id
  MemstoreMap memstores;          // what the logs held
};

// A prefix of history with every write that had returned. It sets the context's counters, and
// leaves its tables pinned.
Result<FrozenState> Freeze(Context& context);

}  // namespace tamis::internal
