// The engine's rows and range deletes, in their public forms.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "db/store/expiry_clock.h"
#include "table/range_deletes.h"
#include "table/row.h"
#include "tamis/inspect.h"

namespace tamis::internal {

inline StoredWrite ToStoredWrite(const Row& row, uint32_t family) {
  StoredWrite write;
  write.kind = row.kind == RowKind::kPut ? StoredWrite::Kind::kPut : StoredWrite::Kind::kDelete;
  write.sequence = row.sequence;
  write.family_id = family;
  write.key = row.key;
  write.value = row.value;
  if (row.expiry != 0) write.expires_at = ToWallTime(row.expiry);
  return write;
}

inline StoredWrite ToStoredWrite(const RangeDelete& range, uint32_t family) {
  StoredWrite write;
  write.kind = StoredWrite::Kind::kRangeDelete;
  write.sequence = range.sequence;
  write.family_id = family;
  write.range = KeyRange::Between(range.begin, range.end);
  return write;
}

}  // namespace tamis::internal
