// Turning a stream of rows into tables, for flushes, compactions and recovery.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "db/context.h"
#include "db/memstore/memstore.h"
#include "db/read/merger.h"
#include "db/version/edit.h"
#include "db/version/view.h"
#include "tamis/status.h"

namespace tamis::internal {

struct OutputSpec {
  uint32_t family_id = 0;
  FamilyRecord family;
  bool bottom = false;  // no older run has any of the keys
  size_t most_files = SIZE_MAX;
};

// Writes the rows that a reader may still need, from where `rows` stands, and leaves it at the
// first key that it did not reach. The files survive power loss; on an error, none is left.
Result<std::vector<FileRef>> WriteTables(Context& context, const OutputSpec& spec, Merger& rows);

// Writes a sealed memstore that lies directly above `runs`.
Result<std::vector<FileRef>> WriteMemstore(Context& context, OutputSpec spec,
                                           const Memstore& memstore, const Runs& runs);

// Whether a run older than `run` may have a key from `smallest` to `largest`.
bool AnyOlderOverlaps(const Runs& runs, uint64_t run, std::string_view smallest,
                      std::string_view largest);

uint64_t TotalBytes(std::span<const FileRef> files);

}  // namespace tamis::internal
