// A database that has any given table between two sound runs.
#pragma once

#include <functional>
#include <string>

#include "tamis/db.h"

namespace tamis::fuzz {

// The one table that a flush makes of what `write` wrote, while the snapshot that it gave is held.
std::string FlushedTable(const FamilyOptions& options,
                         const std::function<Snapshot(const Db&, const Family&)>& write);

// Reads and merges the three runs. The older has rows from "k0" to "k9", and the newer deletes the
// range ["k2", "k3"). Whatever the merge made of `table`, the database must open again. Returns the
// first error.
Status CheckTable(const std::string& table);

}  // namespace tamis::fuzz
