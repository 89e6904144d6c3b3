// Databases to damage, and the checks of what is left of them.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "table/metadata.h"
#include "tamis/db.h"
#include "tamis/repair.h"
#include "tests/support/files.h"
#include "tests/support/rows.h"
#include "tests/support/temp_dir.h"

namespace tamis::test {

// By family.
using Contents = std::map<std::string, Rows>;

// Throws on an error.
Contents ContentsOf(const Db& db);

// The end of a random history: three families with different filters, one of them dropped and made
// again; deletes, range deletes, TTLs, bulk loads and snapshots; perhaps in the middle of a merge.
struct Specimen {
  static constexpr uint64_t kKeys = 600;  // it has written Key(n) for some n below this
  static constexpr size_t kPrefixLength = 12;

  explicit Specimen(uint64_t seed);

  Contents contents;
  FolderImage crashed;  // after a synced write
  FolderImage closed;
  Options options;  // with the clock under which it holds `contents`
};

// A folder to lay images in.
class Patient {
 public:
  explicit Patient(const FolderImage& image, Options options = {});

  const std::filesystem::path& path() const { return path_; }
  Options& options() { return options_; }
  Result<Db> Open() const { return Db::Open(path_, options_); }
  // These throw on an error.
  std::vector<Problem> Verify() const;
  // It also checks the progress, that the result is sound, and that every file is kept.
  RepairReport Repair() const;
  Contents Read() const;

 private:
  const TempDir folder_;
  const std::filesystem::path path_ = folder_.path() / "db";
  Options options_;
};

// Whether `after` differs from `before` only as the report says that it may.
testing::AssertionResult DiffersOnlyAsNamed(const Contents& before, const Contents& after,
                                            const RepairReport& report);

// One line for each.
std::string Describe(const std::vector<Problem>& problems);

internal::TableMetadata MetadataOf(const std::string& table);

}  // namespace tamis::test
