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

  // Sorts the rows, and keeps only the last one added for each key. No row may be added afterwards.
  void Sort();
  // The rows must be in key order, and the buffer must outlive the cursor.
  std::unique_ptr<Cursor> NewCursor() const;

 private:
  class RowCursor;

  // The header of a row, which is followed in memory by the key and the value.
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
    // The head is the eight bytes of the key after the prefix that all keys share, as an integer.
    uint64_t head;
    const Stored* row;
  };

  Arena arena_;
  Charge index_charge_;
  std::vector<Slot> index_;
  size_t shared_ = 0;
};

}  // namespace tamis::internal
