#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string_view>

#include "db/engine/engine.h"
#include "db/jobs/load/load_sorter.h"
#include "tamis/progress.h"

namespace tamis::internal {

// The inside of a BulkLoader. It checks each call, has a LoadSorter write the tables, and commits
// them.
class Loader {
 public:
  Loader(std::shared_ptr<Engine> engine, std::shared_ptr<FamilyState> family);

  Status Put(std::string_view key, std::string_view value,
             std::optional<std::chrono::milliseconds> ttl);
  Status Finish(const ProgressCallback& progress);

 private:
  Status Add(std::string_view key, std::string_view value,
             std::optional<std::chrono::milliseconds> ttl);
  Status WriteAndCommit(const ProgressCallback& progress);

  const std::shared_ptr<Engine> engine_;
  const std::shared_ptr<FamilyState> family_;
  Status status_;                       // Unless it is ok, every later call gives this.
  std::unique_ptr<LoadSorter> sorter_;  // null unless the status is ok
};

}  // namespace tamis::internal
