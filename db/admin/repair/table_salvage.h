#pragma once

#include <cstdint>
#include <vector>

#include "db/engine/context.h"
#include "db/store/edit.h"
#include "db/tree/view.h"
#include "tamis/key_range.h"

namespace tamis::internal {

struct SalvagedTable {
  struct Loss {
    KeyRange keys;
    bool exposes_rows;  // of this table, which what was lost may have hidden
  };

  FileRef file;  // its table is null if nothing could be saved
  std::vector<Loss> losses;
};

// Copies what is live and readable in a table to a new one, with new filters and indexes, that can
// take its place in its run. Rows keep their sequences.
Result<SalvagedTable> SalvageTable(Context& context, uint64_t number, const TableRecord& record,
                                   const FamilyRecord& family);

}  // namespace tamis::internal
