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
#include <memory>

#include "db/context.h"
#include "db/memstore/memstore.h"
#include "db/version/edit.h"
#include "db/version/view.h"
#include "tamis/file_system.h"

namespace tamis::internal {

struct FrozenState {
  std::unique_ptr<FilePins> pins;  // of its tables; null if the folder has no lock file
  Edit state;
  // By family id.
  std::map<uint32_t, Runs> runs;
  std::map<uint32_t, std::shared_ptr<Memstore>> memstores;  // what the logs held
};

// A prefix of history with every write that had returned. It sets the context's counters.
Result<FrozenState> Freeze(Context& context);

}  // namespace tamis::internal
