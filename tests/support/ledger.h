// A history whose survivors can be counted after a crash. Entry n is one batch that puts Key(n) in
// two families, so half of an entry shows as a difference between them.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>

#include "tamis/db.h"

namespace tamis::test {

using Entries = std::set<uint64_t>;

inline constexpr std::string_view kMirrorFamilyName = "mirror";

// Creates the second family if it is missing, with the options of the first.
Status WriteEntry(const Db& db, uint64_t number, const WriteOptions& options = {});

// Throws on an error, on half of an entry, and on a row that no entry wrote.
Entries ReadEntries(const Db& db);

// 0 to count - 1.
Entries FirstEntries(uint64_t count);

}  // namespace tamis::test
