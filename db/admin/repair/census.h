// What a manifest that is not whole would have said, worked out from the other files.
#pragma once

#include <string>
#include <vector>

#include "db/admin/verify/diagnosis.h"
#include "db/store/edit.h"
#include "db/store/folder/folder_store.h"

namespace tamis::internal {

// Says whether anything in the folder shows that Tamis wrote it.
Result<bool> HoldsRemains(FolderStore& store, const Diagnosis& found);

// Returns a state with every family, and every table that may be live, with its floor and its
// load's sequence. Each table is a run of its own, and their order means nothing. It adds what it
// had to guess to `actions`.
Result<Edit> TakeCensus(FolderStore& store, const TableFiles& tables, const Diagnosis& found,
                        std::vector<std::string>& actions);

}  // namespace tamis::internal
