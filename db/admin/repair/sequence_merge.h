// Without the manifest the order of the runs is lost, but each row still has its sequence. A row
// that a merge has given sequence 0 had nothing beneath it, so it is the oldest of its key.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "db/jobs/run_writer.h"
#include "db/store/edit.h"
#include "db/tree/view.h"

namespace tamis::internal {

// Makes one run of all a family's tables, which may overlap in any way. Those that overlap no other
// are kept as they are. `on_bytes` is told the size of each table that it is done with.
Result<std::vector<FileRef>> MergeBySequence(const RunWriter& writer, uint32_t family_id,
                                             const FamilyRecord& family, std::vector<FileRef> files,
                                             const std::function<void(uint64_t)>& on_bytes);

}  // namespace tamis::internal
