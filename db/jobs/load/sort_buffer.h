#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "table/cursor.h"
#include "util/memory/arena.h"
#include "util/memory/budget.h"

namespace tamis::internal {

// The rows of a bulk load that are in memory. Sorting them once is several times quicker than
// keeping them sorted, as a memstore must.
class SortBuffer {
 public:
  explicit SortBuffer(MemoryBudget& budget)
      : arena_(budget, MemoryUse::kBuffers), index_charge_(budget, MemoryUse::kBuffers) {}

  void Add(std::string_view key, std::string_view value, uint64_t expiry);

  size_t rows() const { return index_.size(); }
  size_t reserved_bytes() const { return arena_.reserved_bytes() + index_charge_.bytes(); }

  // Keeps the last row of each key. None may be added afterwards.
  void Sort();
  // The buffer must be in order, and outlive the cursor.
  std::unique_ptr<Cursor> NewCursor() const;

 private:
  class RowCursor;

  // Followed in memory by the key and the value.
  struct Stored {
    std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_size}; }
    std::string_view value() const {
      return {reinterpret_cast<const char*>(this + 1) + key_size, value_size};
    }

    uint64_t number;
    uint64_t expiry;
    uint32_t key_size;
    uint32_t value_size;
  };
  struct Slot {
    uint64_t head;  // of the key, after the bytes that all keys share
    const Stored* row;
  };

  Arena arena_;
  Charge index_charge_;
  std::vector<Slot> index_;
  size_t shared_ = 0;
};

}  // namespace tamis::internal
