// The ordered index of a memstore: a B+tree with one writer and readers that take no lock.
//
// A skip list would be simpler, but an insert into a large one misses the cache some twenty times.
// Here a node holds the heads of its keys, so a search reads a key itself only on a tie.
//
// Invariants:
// - Nothing is removed or freed, so any pointer that a reader loads is good.
// - A node's version is odd while the writer changes it. A reader notes the version, reads, and
//   starts again from the root if the version has moved. It checks a parent after it has noted the
//   child's version, so it cannot miss a split.
// - Every shared word is atomic, stored with release and loaded with acquire. So a reader that sees
//   any part of a change also sees the version that announced it.
// - A separator is the first key of the subtree to its right.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "table/row.h"
#include "util/coding.h"
#include "util/memory/arena.h"

namespace tamis::internal {

// One version of a key, followed in memory by the key, the value and any expiry. Immutable once
// inserted.
struct MemEntry {
  static constexpr uint64_t kExpires = 0x80;

  const MemEntry* older;
  uint64_t tag;  // sequence << 8 | kExpires | kind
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
};

class BTree {
 public:
  static constexpr size_t kNodeKeys = 31;

  // A leaf as it was at one moment, which later splits cannot disturb.
  struct LeafCopy {
    std::array<const MemEntry*, kNodeKeys> entries;
    size_t count = 0;
    size_t position = 0;             // how many of them are below the key that was sought
    const MemEntry* next = nullptr;  // the first key of the next leaf
  };

  explicit BTree(Arena& arena) : arena_(arena) {}

  // Makes `entry` the newest version of its key, and links it to the one before.
  void Insert(MemEntry& entry);
  size_t node_bytes() const { return node_bytes_; }  // for the writer

  // For an insert that is soon to come. It does not wait for the leaf.
  void PrefetchLeafOf(std::string_view key) const;
  // The newest version of `key`, or null.
  const MemEntry* Find(std::string_view key) const;
  // The leaf in which `key` belongs.
  void CopyLeafOf(std::string_view key, LeafCopy& copy) const;
  // The leaf with the last key below `key`, or the last leaf of all.
  void CopyLeafBefore(std::optional<std::string_view> key, LeafCopy& copy) const;

  // About how many keys lie in [begin, end). It visits only the leaves near those two.
  uint64_t EstimateKeys(std::string_view begin, std::optional<std::string_view> end) const;

  struct Node;

 private:
  struct Inner;
  struct Fences;

  template <class Choose, class Read>
  void ReadLeaf(Choose choose, Read read) const;
  Node& NewNode(int level);
  static uint64_t KeysUnder(const Node& node, std::optional<std::string_view> begin,
                            std::optional<std::string_view> end);
  void Split(Inner* parent, size_t slot, Node& node, const Fences& fences, std::string_view key);

  Arena& arena_;
  std::atomic<Node*> root_ = nullptr;
  size_t node_bytes_ = 0;
};

}  // namespace tamis::internal
