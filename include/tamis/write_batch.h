#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tamis/family.h"
#include "tamis/status.h"

namespace tamis {

// Writes that Db::Write applies in order and atomically, across families: no reader and no crash
// sees a part of them. It copies its keys and values. One thread changes it at a time.
//
// An operation past a limit spoils the batch: status() and Db::Write then give the reason, and
// nothing is written.
class WriteBatch {
 public:
  WriteBatch() = default;
  WriteBatch(const WriteBatch&) = default;
  WriteBatch& operator=(const WriteBatch&) = default;
  // These leave `other` empty.
  WriteBatch(WriteBatch&& other) noexcept;
  WriteBatch& operator=(WriteBatch&& other) noexcept;
  ~WriteBatch() = default;

  // To the default family.
  void Put(std::string_view key, std::string_view value);
  void Delete(std::string_view key);

  void Put(const Family& family, std::string_view key, std::string_view value);
  void Delete(const Family& family, std::string_view key);

  // Makes it as new, but keeps its memory.
  void Clear();

  size_t count() const { return count_; }
  bool empty() const { return count_ == 0; }
  // Of its keys and values, which is what kMaxBatchSize limits.
  size_t byte_size() const { return byte_size_; }
  const Status& status() const { return status_; }

 private:
  friend class Db;
  void Add(const Family* family, std::string_view key, std::optional<std::string_view> value);

  std::string encoded_;
  std::vector<Family> families_;  // each one that was named, once
  bool uses_default_ = false;     // without naming it
  size_t count_ = 0;
  size_t byte_size_ = 0;
  Status status_;
};

}  // namespace tamis
