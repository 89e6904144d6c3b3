#pragma once

#include "tamis/require_cxx20.h"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tamis/family.h"
#include "tamis/key_range.h"
#include "tamis/status.h"

namespace tamis {

namespace internal {
struct Operation;
class ReadSet;
class TransactionState;
}  // namespace internal

// Writes that Db::Write applies in order and atomically, across families: no reader and no crash
// sees a part of them. It copies its keys and values. One thread changes it at a time.
//
// If an operation is refused, for example because it is past a limit, the whole batch fails:
// status() and Db::Write then give the reason, and nothing is written.
class WriteBatch {
 public:
  WriteBatch() = default;
  WriteBatch(const WriteBatch&) = default;
  WriteBatch& operator=(const WriteBatch&) = default;
  // These leave `other` empty.
  WriteBatch(WriteBatch&& other) noexcept;
  WriteBatch& operator=(WriteBatch&& other) noexcept;
  ~WriteBatch() = default;

  // These mean the same as the calls of Family. A `ttl` counts from the call of Db::Write, and
  // takes precedence over the one in WriteOptions.
  void Put(const Family& family, std::string_view key, std::string_view value,
           std::optional<std::chrono::milliseconds> ttl = std::nullopt);
  void Delete(const Family& family, std::string_view key);
  void DeleteRange(const Family& family, const KeyRange& range);
  // Deletes every key of the family, as Family::Clear does.
  void DeleteAll(const Family& family);
  // The increment sees the batch's earlier writes. If it fails, so does all of Db::Write. Towards
  // kMaxBatchSize it counts as its key and 20 bytes.
  void Increment(const Family& family, std::string_view key, int64_t by = 1,
                 std::optional<std::chrono::milliseconds> ttl = std::nullopt);
  // Makes Db::Write fail with StatusCode::kConflict, and write nothing, unless the key has this
  // value (or is absent, if `value` is nullopt). The condition is checked atomically with the
  // batch, and before any of its writes. Status::conflict() says which one failed.
  void Expect(const Family& family, std::string_view key, std::optional<std::string_view> value);

  // These do the same for the default family.
  void Put(std::string_view key, std::string_view value,
           std::optional<std::chrono::milliseconds> ttl = std::nullopt);
  void Delete(std::string_view key);
  void DeleteRange(const KeyRange& range);
  void DeleteAll();
  void Increment(std::string_view key, int64_t by = 1,
                 std::optional<std::chrono::milliseconds> ttl = std::nullopt);
  void Expect(std::string_view key, std::optional<std::string_view> value);

  // Returns the batch to its initial state, but keeps its memory for reuse.
  void Clear();

  // Returns the number of writes and conditions.
  size_t count() const { return count_; }
  bool empty() const { return count_ == 0; }
  // Returns the total size of the keys and values, which is what kMaxBatchSize limits.
  size_t byte_size() const { return byte_size_; }
  const Status& status() const { return status_; }

 private:
  friend class Db;
  friend class internal::TransactionState;
  void Add(const Family* family, const Result<internal::Operation>& operation, std::string& out,
           size_t extra_size = 0);
  void AddWrite(const Family* family, const Result<internal::Operation>& operation,
                size_t extra_size = 0);
  void AddIncrement(const Family* family, std::string_view key, int64_t by,
                    std::optional<std::chrono::milliseconds> ttl);
  Status Apply(const Family& default_family, const WriteOptions& options,
               const internal::ReadSet* reads) const;

  std::string writes_;
  std::vector<size_t> increments_;  // their places among the writes
  std::string conditions_;
  std::vector<Family> families_;  // each family that an operation named, listed once
  bool uses_default_ = false;     // an operation uses the default family without naming it
  bool has_ttl_ = false;
  size_t write_count_ = 0;
  size_t count_ = 0;
  size_t byte_size_ = 0;
  Status status_;
};

}  // namespace tamis
