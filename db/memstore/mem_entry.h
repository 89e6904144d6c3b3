// The rows of a memstore. The versions of one key form a list, from the newest.
//
// A reader at an old snapshot would have to walk past every later version. So after every sixteenth
// version the list has a *shortcut*, which is no row, and which points far ahead. With them,
// finding a version takes time logarithmic in the length of the list.
#pragma once

#include <cstdint>
#include <string_view>

#include "table/row.h"
#include "util/coding.h"
#include "util/memory/arena.h"

namespace tamis::internal {

// One version of a key, followed in memory by the key, the value and any expiry. It is immutable
// once inserted.
struct MemEntry {
  // These are the parts of the tag's low byte. Its lowest bit is the kind.
  static constexpr uint64_t kDepth = 0x1E;  // twice the count of versions since the last shortcut
  static constexpr uint64_t kShortcut = 0x20;
  static constexpr uint64_t kExpires = 0x80;

  const MemEntry* next;  // an older version, a shortcut or null
  uint64_t tag;          // sequence << 8 | the bits above
  uint32_t key_size;
  uint32_t value_size;

  Sequence sequence() const { return tag >> 8; }
  RowKind kind() const { return static_cast<RowKind>(tag & 1); }
  uint64_t expiry() const {
    return (tag & kExpires) != 0 ? Load<uint64_t>(value().data() + value_size) : 0;
  }
  std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_size}; }
  std::string_view value() const {
    return {reinterpret_cast<const char*>(this + 1) + key_size, value_size};
  }

  // Returns the version before this one, or null.
  const MemEntry* older() const {
    return next != nullptr && (next->tag & kShortcut) != 0 ? next->next : next;
  }
  // Returns the newest version, from this one on, that is not above `visible`. It may be null.
  const MemEntry* VisibleAt(Sequence visible) const {
    return sequence() <= visible ? this : SearchOlder(visible);
  }
  // Puts this entry, which no reader can reach yet, at the head of the list of `previous`.
  void Supersede(const MemEntry& previous, Arena& arena);

 private:
  const MemEntry* SearchOlder(Sequence visible) const;
};

}  // namespace tamis::internal
