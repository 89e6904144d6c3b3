#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "db/commit/own_writes.h"
#include "db/commit/read_set.h"
#include "db/read/lookup.h"
#include "db/tree/timeline.h"
#include "tamis/family.h"
#include "tamis/write_batch.h"

namespace tamis::internal {

// The inside of a Transaction: a snapshot, a batch of writes, and the record of what was read. Its
// iterators share it, so it may outlive the transaction, but it holds next to nothing by then.
class TransactionState : public std::enable_shared_from_this<TransactionState> {
 public:
  // With `managed`, it belongs to Db::Transact, which alone may commit it.
  TransactionState(Family default_family, bool managed);

  const Family& default_family() const { return default_; }
  bool managed() const { return managed_; }
  Status status() const;
  // Spoils the transaction if `status` is an error, and gives that back.
  Status Spoil(Status status);

  Result<bool> Read(const Family& family, LookupRequest request, const ReadOptions& options);
  Iterator NewIterator(const Family& family, const KeyRange& range, const ReadOptions& options);
  static Iterator FailedIterator(Status error);
  // Returns the batch to which a write to `family` is to be added, or null if the write is refused.
  WriteBatch* BatchFor(const Family& family);

  // Both of these end the transaction. After a conflict, `lost_reads` gets its reads unless it is
  // null.
  Status Commit(const WriteOptions& options, ReadSet* lost_reads = nullptr);
  void End();

 private:
  class Scan;

  Status CheckFamily(const Family& family);
  Result<const OwnWrites*> PrepareRead(const Family& family, const ReadOptions& options);
  Status Write(const WriteOptions& options);

  const Family default_;  // It keeps the engine alive.
  const bool managed_;
  bool ended_ = false;
  Status status_;
  std::optional<SnapshotPin> pin_;  // until the end
  WriteBatch batch_;
  ReadSet reads_;
  std::map<uint32_t, OwnWrites> own_writes_;  // by family, for those that were read after a write
  std::list<Scan*> scans_;  // of its iterators, which may have reads that `reads_` lacks
};

}  // namespace tamis::internal
