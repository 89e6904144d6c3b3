#pragma once

#include "tamis/require_cxx20.h"

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tamis/family.h"
#include "tamis/iterator.h"
#include "tamis/key_range.h"
#include "tamis/options.h"
#include "tamis/status.h"

namespace tamis {

namespace internal {
class TransactionState;
}  // namespace internal

// Reads and writes, across families, that take effect as if nothing else ran beside them.
//
// It reads the database as it was at Db::Begin, with its own writes on top. Values do not expire
// for it meanwhile. Nobody else sees its writes before Commit, and destroying it writes nothing. It
// holds no lock; instead Commit fails if anything that it read has changed. Db::Transact then tries
// again.
//
// One thread at a time uses it and its iterators. Like a snapshot it keeps old versions on the
// disk, so do not leave one lying idle.
//
// A bad argument, such as a size past its limit or a family of another database, *spoils* the
// transaction. Every later call then gives that error, and nothing is written. Once it is committed
// or destroyed, its iterators fail with StatusCode::kClosed when they next change position. Calls
// after Commit give that code too, as do those on a transaction that was moved from.
class Transaction {
 public:
  Transaction(Transaction&& other) noexcept;
  Transaction& operator=(Transaction&& other) noexcept;
  ~Transaction();

  // These mean the same as the calls of Family, but ReadOptions::snapshot must not be set. The
  // transaction records each key that it looks up, whether or not it is there, unless its own put
  // or delete gives the answer.
  Result<std::optional<std::string>> Get(const Family& family, std::string_view key,
                                         const ReadOptions& options = {});
  Result<bool> GetInto(const Family& family, std::string_view key, std::string& value,
                       const ReadOptions& options = {});
  Result<std::optional<TimedValue>> GetWithTtl(const Family& family, std::string_view key,
                                               const ReadOptions& options = {});
  Result<bool> Contains(const Family& family, std::string_view key,
                        const ReadOptions& options = {});
  Result<bool> MayContain(const Family& family, std::string_view key,
                          const ReadOptions& options = {});
  Result<std::vector<std::optional<std::string>>> MultiGet(const Family& family,
                                                           std::span<const std::string_view> keys,
                                                           const ReadOptions& options = {});
  // The iterator sees the writes that the transaction has made so far, and no later ones. Only the
  // stretches of keys that it goes over are recorded, so one that stops early has read only so far.
  Iterator NewIterator(const Family& family, const KeyRange& range = {},
                       const ReadOptions& options = {});

  // These mean the same as the calls of WriteBatch, and have its limits. A `ttl` counts from
  // Commit.
  void Put(const Family& family, std::string_view key, std::string_view value,
           std::optional<std::chrono::milliseconds> ttl = std::nullopt);
  void Delete(const Family& family, std::string_view key);
  void DeleteRange(const Family& family, const KeyRange& range);
  void DeleteAll(const Family& family);
  // This does not count as a read, so it causes no conflict unless the transaction goes on to read
  // the key.
  void Increment(const Family& family, std::string_view key, int64_t by = 1,
                 std::optional<std::chrono::milliseconds> ttl = std::nullopt);

  // These do the same for the default family.
  Result<std::optional<std::string>> Get(std::string_view key, const ReadOptions& options = {});
  Result<bool> GetInto(std::string_view key, std::string& value, const ReadOptions& options = {});
  Result<std::optional<TimedValue>> GetWithTtl(std::string_view key,
                                               const ReadOptions& options = {});
  Result<bool> Contains(std::string_view key, const ReadOptions& options = {});
  Result<bool> MayContain(std::string_view key, const ReadOptions& options = {});
  Result<std::vector<std::optional<std::string>>> MultiGet(std::span<const std::string_view> keys,
                                                           const ReadOptions& options = {});
  Iterator NewIterator(const KeyRange& range = {}, const ReadOptions& options = {});
  void Put(std::string_view key, std::string_view value,
           std::optional<std::chrono::milliseconds> ttl = std::nullopt);
  void Delete(std::string_view key);
  void DeleteRange(const KeyRange& range);
  void DeleteAll();
  void Increment(std::string_view key, int64_t by = 1,
                 std::optional<std::chrono::milliseconds> ttl = std::nullopt);

  // The function of Db::Transact must not call this.
  //
  // Applies the writes atomically, and ends the transaction whatever the outcome. It gives
  // StatusCode::kConflict, and writes nothing, if what the transaction read has since been written,
  // deleted, loaded or dropped, or has expired. Status::conflict() then has the key. A transaction
  // without writes never conflicts. A write to a family that was dropped gives StatusCode::kClosed.
  Status Commit(const WriteOptions& options = {});
  // Returns the reason why the transaction is spoiled or has ended, or success if it is open.
  Status status() const;

 private:
  friend class Db;
  explicit Transaction(std::shared_ptr<internal::TransactionState> state);
  const Family& default_family() const;

  std::shared_ptr<internal::TransactionState> state_;
};

}  // namespace tamis
