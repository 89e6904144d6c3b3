#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "table/metadata.h"
#include "table/page.h"
#include "table/page_index.h"
#include "table/table.h"
#include "tamis/file_system.h"
#include "tamis/options.h"
#include "tamis/status.h"

namespace tamis::internal {

// A chunk ends with the block in which it reaches either of the first two counts. At the third it
// ends that block early, which bounds the writer's memory and the cost of paging a chunk in.
inline constexpr size_t kChunkKeys = 8192;
inline constexpr size_t kChunkBlocks = 128;
inline constexpr size_t kMaxChunkKeys = 2 * kChunkKeys;

// An empty file that is to become a table.
struct NewTableFile {
  std::unique_ptr<WritableFile> writable;
  std::unique_ptr<const StoredFile> stored;  // the same file, for reading once it is finished
  uint64_t id = 0;                           // a random number, which seeds its checksums
  bool durable = true;                       // false for a scratch table, which is never synced
};

// Writes one table from rows in order. After an error the caller removes the file.
class TableWriter {
 public:
  // `memory` and `logger` must outlive the writer and its table.
  TableWriter(Memory& memory, const Logger& logger, NewTableFile file, const FamilyOptions& options,
              const FilterPlan& filter, TableOrigin origin);

  // `row.older` must be right: it is how the writer knows that a key repeats.
  // `range_deleted` says that one of the table's own range deletes hides the row.
  Status Add(const Row& row, bool range_deleted = false);
  // This may be called once at most.
  void AddRangeDeletes(const RangeDeletes& deletes);
  void SetLineage(TableLineage lineage) { metadata_.lineage = std::move(lineage); }
  void AddHiddenBytes(uint64_t bytes) { metadata_.properties.hidden_bytes += bytes; }

  // Estimates how large the file would be if it ended now.
  uint64_t size() const { return offset() + page_.size(); }

  // Syncs and closes the file, which must have a row or a range delete. The table's filters are
  // resident afterwards, up to a quarter of the memory budget.
  Result<std::shared_ptr<Table>> Finish();

 private:
  uint64_t offset() const { return written_ + pending_.size(); }
  void StartPage(const Row& first);
  void AddToFilter(std::string_view key);
  void NoteExpiry(const Row& row);
  void NoteSequence(Sequence sequence);
  void EndPage();
  void EndChunk();
  void AppendFilter();
  uint32_t Append(std::string_view contents, Compression compression);
  Status WritePending();

  Memory& memory_;
  const Logger& logger_;
  NewTableFile file_;
  const FamilyOptions options_;
  const FilterPlan filter_;
  const size_t page_size_;
  Charge buffers_;

  TableMetadata metadata_;  // largest_key is that of the last finished page
  std::vector<std::shared_ptr<FilterChunk>> filters_;  // of the first chunks
  uint64_t filter_bytes_ = 0;
  double expected_false_positives_ = 0;    // if each chunk were asked as often as it has keys
  std::map<uint64_t, Expiring> expiring_;  // by the rounded time that they have left

  Buffer pending_;
  uint64_t written_ = 0;

  ChunkLayout chunk_;
  bool chunk_full_ = false;
  std::vector<uint64_t> hashes_;
  std::string last_prefix_;  // in the chunk's filter
  PageIndexBuilder index_;
  size_t block_bytes_ = 0;
  PageBuilder page_;
};

}  // namespace tamis::internal
