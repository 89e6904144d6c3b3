// The inside of a BulkLoader: an external merge sort whose last pass writes the family's tables.
//
// A full buffer is sorted and *spilled* to a scratch table. While the keys come in rising order
// there is nothing to merge, so the buffers go straight to the family's tables.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/engine/engine.h"
#include "db/jobs/load/sort_buffer.h"
#include "db/jobs/run_writer.h"
#include "tamis/progress.h"

namespace tamis::internal {

class Loader {
 public:
  Loader(std::shared_ptr<Engine> engine, std::shared_ptr<FamilyState> family);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader() { Release(); }

  Status Put(std::string_view key, std::string_view value,
             std::optional<std::chrono::milliseconds> ttl);
  Status Finish(const ProgressCallback& progress);

 private:
  struct Spill {
    std::vector<FileRef> files;
    size_t merges = 0;  // that its rows have been through
  };

  Status Add(std::string_view key, std::string_view value,
             std::optional<std::chrono::milliseconds> ttl);
  bool IsFull() const;
  Status SpillBuffer();
  Status MergeNewestSpills();
  Status WriteAndCommit(const ProgressCallback& progress);
  uint64_t SpilledRows() const;
  OutputSpec ScratchSpec() const;
  Result<OutputSpec> TableSpec();
  Result<std::vector<FileRef>> Write(const OutputSpec& spec, bool with_buffer,
                                     std::span<const Spill> spills);
  // Of memory and files.
  void Release();

  const std::shared_ptr<Engine> engine_;
  const std::shared_ptr<FamilyState> family_;
  Context& context_;
  const size_t widest_merge_;
  Status status_;  // what every later call answers, unless ok
  std::optional<SortBuffer> buffer_;
  size_t reserved_bytes_ = 0;  // of the buffer, when it was last looked at
  std::vector<Spill> spills_;  // oldest first
  uint64_t id_ = 0;            // for the lineage of its tables
  bool in_order_ = true;
  std::string last_key_;
};

}  // namespace tamis::internal
