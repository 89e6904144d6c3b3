#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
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
  bool ExpiredAt(uint64_t now) const { return expiry != 0 && expiry <= now; }
  bool LiveAt(uint64_t now) const { return kind == RowKind::kPut && !ExpiredAt(now); }

  std::string_view key;
  std::string_view value;
  Sequence sequence = 0;
  uint64_t expiry = 0;  // milliseconds since 1970, or 0 for never
  RowKind kind = RowKind::kPut;
  bool older = false;  // the row before it has the same key
};

// The snapshots, which rise, cut history into stripes. No reader can see a version without the
// newer ones of its stripe.
inline size_t StripeOf(Sequence sequence, std::span<const Sequence> snapshots) {
  return static_cast<size_t>(std::ranges::lower_bound(snapshots, sequence) - snapshots.begin());
}

}  // namespace tamis::internal
