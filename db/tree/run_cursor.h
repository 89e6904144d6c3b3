#pragma once

#include <memory>
#include <span>

#include "db/tree/view.h"
#include "table/cursor.h"
#include "table/table_cursor.h"

namespace tamis::internal {

// Walks consecutive files of one run, at least one, which must outlive the cursor.
std::unique_ptr<Cursor> NewRunCursor(std::span<const FileRef> files, Sequence sequence,
                                     const CursorOptions& options);

}  // namespace tamis::internal
