// Makes a damaged database usable again, at the price of what cannot be read.
#pragma once

#include "tamis/require_cxx20.h"

#include <filesystem>
#include <string>
#include <vector>

#include "tamis/key_range.h"
#include "tamis/options.h"
#include "tamis/progress.h"
#include "tamis/status.h"
#include "tamis/verify.h"

namespace tamis {

// Keys whose last write may have been lost.
struct SuspectRange {
  std::string family;
  KeyRange keys;
  // If false, a key whose last write was lost is absent. If true, it may instead show an older
  // value that had been overwritten or deleted.
  bool may_be_revived = false;
  std::string file;  // the file whose damage is the cause
};

struct RepairReport {
  std::vector<Problem> problems;     // none if the database was sound, and so was left alone
  std::vector<std::string> actions;  // what was done about them, for people to read
  std::vector<SuspectRange> ranges;  // every key outside these is as it was; they may overlap
  // A new folder inside the database's, with each file that was replaced and this report as text.
  // Tamis never reads or removes it.
  std::filesystem::path originals;
};

// Checks the database as VerifyDatabase does, and if there is damage salvages every readable page
// and log record, rebuilds filters and indexes, and rebuilds a damaged or lost manifest. It locks
// the database as a writer does. It takes effect whole or not at all, also on power loss. A failed
// read, or a file of a later release, is not damage: it gives that error and changes nothing.
//
// Only the file system, the clock, the logger, memory_budget and max_open_files are taken from
// `options`. Progress has no unit.
Result<RepairReport> RepairDatabase(const std::filesystem::path& path, const Options& options = {},
                                    const ProgressCallback& progress = nullptr);

}  // namespace tamis
