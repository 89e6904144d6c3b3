#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/row.h"

namespace tamis::internal {

// Decodes and checks all the rows of one page, for readers that trust nothing but its checksum.
class PageRows {
 public:
  // Returns false if the page is malformed or out of order, or if a search of it would miss a key.
  // The rows' values point into `bytes`.
  bool Decode(std::string_view bytes);
  // There is at least one row after Decode has returned true.
  std::span<const Row> rows() const { return rows_; }

 private:
  std::vector<Row> rows_;
  std::vector<std::string> keys_;
};

// Returns whether `row` may come directly after `before` in a table.
inline bool MayFollow(const Row& before, const Row& row) {
  return row.older ? row.key == before.key && row.sequence < before.sequence : row.key > before.key;
}

}  // namespace tamis::internal
