// A checkpoint is links to the tables, the memstores written out as more tables, and a manifest of
// its own. So it needs no log, which could not be shared, and changes nothing in the database.
#pragma once

#include <filesystem>
#include <stop_token>

#include "db/engine/engine.h"
#include "tamis/progress.h"
#include "tamis/status.h"

namespace tamis::internal {

// This is Db::Checkpoint.
Status WriteCheckpoint(Engine& source, const std::filesystem::path& path,
                       const ProgressCallback& progress, const std::stop_token& stop);

}  // namespace tamis::internal
