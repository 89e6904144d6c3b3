#pragma once

#include "tamis/require_cxx20.h"

#include <chrono>
#include <cstddef>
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
}  // namespace internal

// Writes that Db::Write applies in order and atomically, across families: no reader and no crash
// sees a part of them. It copies its keys and values. One thread changes it at a time.
//
// An operation that is refused, as one past a limit is, spoils the batch: status() and Db::Write
// then give the reason, and nothing is written.
class WriteBatch {
 public:
  WriteBatch() = default;
  WriteBatch(const WriteBatch&) = default;
  WriteBatch& operator=(const WriteBatch&) = default;
  // These leave `other` empty.
  WriteBatch(WriteBatch&& other) noexcept;
  WriteBatch& operator=(WriteBatch&& other) noexcept;
  ~WriteBatch() = default;

  // As the calls of Family. A `ttl` counts from Db::Write, and goes before that of its options.
  void Put(const Family& family, std::string_view key, std::string_view value,
           std::optional<std::chrono::milliseconds> ttl = std::nullopt);
  void Delete(const Family& family, std::string_view key);
  void DeleteRange(const Family& family, const KeyRange& range);
  // As Family::Clear.
  void DeleteAll(const Family& family);
  // Makes Db::Write fail with StatusCode::kConflict, and write nothing, unless the key has this
  // value, or for nullopt is absent. That is judged atomically with the batch, and before any of
  // its writes.
  void Expect(const Family& family, std::string_view key, std::optional<std::string_view> value);

  // The same, for the default family.
  void Put(std::string_view key, std::string_view value,
           std::optional<std::chrono::milliseconds> ttl = std::nullopt);
  void Delete(std::string_view key);
  void DeleteRange(const KeyRange& range);
  void DeleteAll();
  void Expect(std::string_view key, std::optional<std::string_view> value);

  // Makes it as new, but keeps its memory.
  void Clear();

  // Of its writes and conditions.
  size_t count() const { return count_; }
  bool empty() const { return count_ == 0; }
  // Of its keys and values, which is what kMaxBatchSize limits.
  size_t byte_size() const { return byte_size_; }
  const Status& status() const { return status_; }

 private:
  friend class Db;
  void Add(const Family* family, const Result<internal::Operation>& operation, std::string& out);
  void AddWrite(const Family* family, const Result<internal::Operation>& operation);

  std::string writes_;
  std::string conditions_;
  std::vector<Family> families_;  // each one that was named, once
  bool uses_default_ = false;     // without naming it
  bool has_ttl_ = false;
  size_t write_count_ = 0;
  size_t count_ = 0;
  size_t byte_size_ = 0;
  Status status_;
};

}  // namespace tamis
