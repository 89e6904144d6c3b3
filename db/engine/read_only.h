// Opening read-only. There may be a writer, which goes on appending to logs, replacing the manifest
// and deleting files.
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

#include "db/engine/recovery.h"

namespace tamis::internal {

struct ReadOnlyState {
  OpenedTree tree;
  uint64_t log_bytes = 0;
};

// Reads a prefix of history that has every write that had returned. It brings `timeline` to that
// point, and leaves the tables pinned.
Result<ReadOnlyState> OpenReadOnly(FolderStore& store, const TableFiles& tables,
                                   Timeline& timeline);

}  // namespace tamis::internal
