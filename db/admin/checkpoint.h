// A checkpoint is links to the tables, the memstores written out as more tables, and a manifest of
// its own. So it needs no log, which could not be shared, and changes nothing in the database.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <stop_token>

#include "db/engine/context.h"
#include "db/tree/catalog.h"
#include "tamis/progress.h"
#include "tamis/status.h"

namespace tamis::internal {

// It is built beside `directory`, which is absolute, and renamed into place. A folder that no
// rename can replace, such as a mount point, is filled where it is, with the manifest last.
Status WriteCheckpoint(Context& source, const Moment& moment,
                       const std::filesystem::path& directory, const ProgressCallback& progress,
                       const std::stop_token& stop);

// Gives the file a second name, or else makes a synced copy. `on_copied`, if set, is told how far a
// copy has come, and may end it with an error.
Status LinkOrCopy(Context& source, const std::filesystem::path& from,
                  const std::filesystem::path& to,
                  const std::function<Status(uint64_t)>& on_copied = nullptr);

// Removes a folder and its files, as far as it can.
void RemoveFolder(const Context& source, const std::filesystem::path& directory);

}  // namespace tamis::internal
