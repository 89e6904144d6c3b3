#pragma once

#include <cstdint>
#include <string_view>

namespace tamis::internal {

// Orders all the writes of a database, from 1. A compaction gives 0 to a row that every reader can
// see and that has nothing beneath it.
using Sequence = uint64_t;
inline constexpr Sequence kMaxSequence = (uint64_t{1} << 56) - 1;

// Stored in two bits.
enum class RowKind : uint8_t { kDelete = 0, kPut = 1 };

// One version of one key. Rows sort by key, and then from the newest.
struct Row {
  std::string_view key;
  std::string_view value;
  Sequence sequence = 0;
  uint64_t expiry = 0;  // milliseconds since 1970, or 0 for never
  RowKind kind = RowKind::kPut;
  bool older = false;  // the row before it has the same key
};

// What one memstore or table says of a key.
enum class Match : uint8_t {
  kNone,
  kTooNew,  // only versions above the reader's sequence
  kPut,
  kDelete,
};

inline bool IsAnswer(Match match) { return match >= Match::kPut; }
inline Match MatchOf(RowKind kind) { return kind == RowKind::kPut ? Match::kPut : Match::kDelete; }

}  // namespace tamis::internal
