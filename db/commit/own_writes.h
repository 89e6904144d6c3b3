#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "db/log/operation.h"
#include "db/memstore/memstore.h"
#include "db/tree/family_state.h"
#include "db/tree/timeline.h"
#include "tamis/status.h"

namespace tamis::internal {

// A transaction's writes to one family, as its own reads see them. They are copied into a private
// memstore, but only once a read follows them. Their sequences go on from the snapshot's, so that
// an iterator can ignore those that are made after it.
class OwnWrites {
 public:
  // What a row that the transaction reads owes to the database. It must not change before the
  // commit.
  enum class Debt : uint8_t { kNothing, kValue, kValueAndExpiry };

  OwnWrites(Timeline& timeline, MemoryBudget& budget, FamilyState& family, Sequence snapshot,
            uint64_t now)
      : timeline_(timeline),
        budget_(budget),
        family_(family),
        snapshot_(snapshot),
        now_(now),
        sequence_(snapshot) {}

  // Takes in what the transaction's batch has gained since the last call. For an increment it reads
  // the snapshot. It may be called again after an error.
  Status CatchUp(std::string_view operations, std::span<const size_t> increments);

  // Returns the last write to the key. A range delete comes as a delete.
  std::optional<Row> Find(std::string_view key) const;
  // These give the writes so far. The memstore is null if there are none.
  std::shared_ptr<const Memstore> memstore() const { return memstore_; }
  Sequence sequence() const { return sequence_; }

  // `row` comes from the snapshot or from these writes.
  static Debt DebtOf(const Row& row, Sequence snapshot) {
    return row.sequence <= snapshot ? Debt::kValueAndExpiry
                                    : static_cast<Debt>((row.sequence - snapshot) % kDebts);
  }

 private:
  // Each write has this many sequences to choose from, and its choice tells its debt.
  static constexpr Sequence kDebts = 3;

  Status AddIncrement(Operation increment);
  void Add(const Operation& operation, Debt debt);

  Timeline& timeline_;
  MemoryBudget& budget_;
  FamilyState& family_;
  const Sequence snapshot_;
  const uint64_t now_;
  std::shared_ptr<Memstore> memstore_;
  Sequence sequence_;
  size_t bytes_seen_ = 0;
  size_t operations_seen_ = 0;
};

}  // namespace tamis::internal
