#pragma once

#include "tamis/require_cxx20.h"

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "tamis/bulk_loader.h"
#include "tamis/inspect.h"
#include "tamis/iterator.h"
#include "tamis/key_range.h"
#include "tamis/options.h"
#include "tamis/progress.h"
#include "tamis/statistics.h"
#include "tamis/status.h"

namespace tamis {

namespace internal {
class Engine;
class FamilyState;
}  // namespace internal

struct TimedValue {
  std::string value;
  std::optional<std::chrono::milliseconds> ttl;  // what is left, above zero; absent for no expiry
};

struct RangeSize {
  uint64_t bytes = 0;  // as stored in tables and memstores
  uint64_t keys = 0;
};

// A column family: an ordered map from bytes to bytes with its own memstore, files and filters.
// The empty key and the empty value are legal.
//
// This is a handle: cheap to copy, and safe to call from any number of threads. Once its database
// is closed or its family dropped, its calls answer StatusCode::kClosed.
class Family {
 public:
  // A handle on nothing, which answers "closed".
  Family() = default;

  Status Put(std::string_view key, std::string_view value, const WriteOptions& options = {}) const;
  // Deleting an absent key is no error.
  Status Delete(std::string_view key, const WriteOptions& options = {}) const;
  // Writes only if the key is absent, atomically against every other write, and says whether it
  // did.
  Result<bool> PutIfAbsent(std::string_view key, std::string_view value,
                           const WriteOptions& options = {}) const;
  // One small record, whatever the range holds. It refuses a range of all keys, which is what an
  // empty prefix gives; Clear does that.
  Status DeleteRange(const KeyRange& range, const WriteOptions& options = {}) const;
  Status Clear(const WriteOptions& options = {}) const;
  BulkLoader NewBulkLoader() const;

  // The value, or nullopt if the key is absent.
  Result<std::optional<std::string>> Get(std::string_view key,
                                         const ReadOptions& options = {}) const;
  // As Get, but reuses the memory of `value`, which changes only if the answer is true.
  Result<bool> GetInto(std::string_view key, std::string& value,
                       const ReadOptions& options = {}) const;
  // As Get, with the time that the value has left.
  Result<std::optional<TimedValue>> GetWithTtl(std::string_view key,
                                               const ReadOptions& options = {}) const;
  // Exact: a filter's "maybe" is checked against the data.
  Result<bool> Contains(std::string_view key, const ReadOptions& options = {}) const;
  // From the memstores and the filters alone, with no data read. False is certain. True says only
  // that some table may hold some version of the key, which may be a delete or after the snapshot.
  Result<bool> MayContain(std::string_view key, const ReadOptions& options = {}) const;
  // A Get of each key, all at one moment, in the order given. It is quicker than single Gets, and
  // reads no page twice. One error fails the whole call.
  Result<std::vector<std::optional<std::string>>> MultiGet(std::span<const std::string_view> keys,
                                                           const ReadOptions& options = {}) const;
  Iterator NewIterator(const KeyRange& range = {}, const ReadOptions& options = {}) const;
  // From the indexes, with no data read. A key that was overwritten may count once for each run
  // that has it, until they are merged. A count of zero keys is certain, but a range that lies
  // among stored keys may be given a few though it is empty.
  Result<RangeSize> ApproximateSize(const KeyRange& range = {}) const;

  // Returns once every earlier write to this family is in a table, safe from power loss.
  Status Flush() const;
  // Flushes, then rewrites the files that overlap `range` as one run under the present options,
  // without the versions and deletes that no snapshot needs. Reads and writes go on meanwhile.
  // A stop gives StatusCode::kCancelled at once; what has been rewritten by then stays so.
  Status Compact(const KeyRange& range = {}, const ProgressCallback& progress = nullptr,
                 const std::stop_token& stop = {}) const;

  // Does a Get, and reports what each memstore and file did in it.
  Result<Explanation> Explain(std::string_view key, const ReadOptions& options = {}) const;
  // Scans the range, and reports what each memstore and file did in that.
  Result<ScanExplanation> ExplainScan(const KeyRange& range, const ReadOptions& options = {}) const;
  // Every version of the key that is still stored, and every range delete over it, from the newest;
  // so the first decides what a Get answers. It asks no filter.
  Result<std::vector<KeyVersion>> GetHistory(std::string_view key,
                                             const ReadOptions& options = {}) const;
  // The tables, by run from the newest and then by key.
  Result<std::vector<FileInfo>> ListFiles() const;
  Statistics GetStatistics() const;

  std::string name() const;
  FamilyOptions options() const;

 private:
  friend class Db;
  friend class WriteBatch;
  Family(std::shared_ptr<internal::Engine> engine, std::shared_ptr<internal::FamilyState> state);

  std::shared_ptr<internal::Engine> engine_;
  std::shared_ptr<internal::FamilyState> state_;
};

}  // namespace tamis
