// A checkpoint is links to the tables, the memstores written out as more tables, and a manifest of
// its own. So it needs no log, which could not be shared, and changes nothing in the database.
#pragma once

#include <filesystem>

#include "db/context.h"
#include "db/version/catalog.h"
#include "tamis/status.h"

namespace tamis::internal {

// It is built beside `directory`, which is absolute, and renamed into place.
Status WriteCheckpoint(Context& source, const Moment& moment,
                       const std::filesystem::path& directory);

// Gives the file a second name, or else makes a synced copy.
Status LinkOrCopy(Context& source, const std::filesystem::path& from,
                  const std::filesystem::path& to);

// Removes a folder and its files, as far as it can.
void RemoveFolder(const Context& source, const std::filesystem::path& directory);

}  // namespace tamis::internal
