#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "table/row.h"
#include "util/counters.h"

namespace tamis::internal {

// What one memstore or table says of a key.
enum class Match : uint8_t {
  kNone,
  kTooNew,  // only versions above the reader's sequence
  kPut,
  kDelete,
  kExpired,
  kRangeDeleted,
};

inline bool IsAnswer(Match match) { return match >= Match::kPut; }

// A point read on its way through the memstores and tables.
struct Query {
  // Takes the newest version of the key that it can see.
  Match Accept(const Row& row) {
    if (row.sequence < range_deleted) return Match::kRangeDeleted;
    if (row.kind != RowKind::kPut) return Match::kDelete;
    if (row.ExpiredAt(now)) return Match::kExpired;
    if (value != nullptr) value->assign(row.value);
    expiry = row.expiry;
    return Match::kPut;
  }

  // The answer of a memstore or table whose rows gave `match`.
  Match Conclude(Match match) const {
    return range_deleted != 0 && !IsAnswer(match) ? Match::kRangeDeleted : match;
  }

  std::string_view key;
  uint64_t hash;
  Sequence sequence;   // later versions are not seen
  std::string* value;  // receives the value of a put, unless null
  Counters& counters;
  bool fill_cache;
  uint64_t now = 0;
  Sequence range_deleted = 0;  // the newest range delete over the key, in the source now asked
  uint64_t expiry = 0;         // of the put that was found
};

}  // namespace tamis::internal
