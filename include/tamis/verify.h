// Checks a whole database.
#pragma once

#include "tamis/require_cxx20.h"

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "tamis/options.h"
#include "tamis/progress.h"
#include "tamis/status.h"

namespace tamis {

struct Problem {
  std::string file;     // inside the database's folder
  uint64_t offset = 0;  // of the part that fails its check; zero if that is the whole file
  std::string what;
  // Or kUnsupportedVersion, or the error of a failed read: then the bytes may be sound.
  StatusCode code = StatusCode::kCorruption;

  // "000012.sst at offset 4096: a data page is damaged"
  std::string ToString() const;
};

struct VerifyReport {
  std::vector<Problem> problems;  // none if the database is sound
  uint64_t logs = 0;
  uint64_t tables = 0;
  uint64_t rows = 0;   // that could be read in tables, old versions and deletes included
  uint64_t bytes = 0;  // of tables
};

// Reads all of the database in the folder `path`, past every cache of the engine, and goes on past
// damage, even where an open would fail. It checks checksums, the order of keys, that manifest,
// metadata, indexes and data agree, and that each stored key and prefix passes its filter. What a
// crash leaves is no problem. An error means that it could not look: damage is in the report.
//
// It changes nothing, and works beside a writer. Of `options` only the file system counts.
// Progress is in bytes. A stop gives StatusCode::kCancelled.
Result<VerifyReport> VerifyDatabase(const std::filesystem::path& path, const Options& options = {},
                                    const ProgressCallback& progress = nullptr,
                                    const std::stop_token& stop = {});

}  // namespace tamis
