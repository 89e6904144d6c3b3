// The ordered index of a memstore: a B+tree with one writer and readers that take no lock.
//
// A skip list would be simpler, but an insert into a large one misses the cache some twenty times.
// Here a node holds the head of each of its keys: the eight bytes after a prefix that they share,
// read as an integer. A search compares heads, and reads a key itself only on a tie.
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
#include <span>
#include <string_view>

#include "db/memstore/mem_entry.h"
#include "util/cpu.h"
#include "util/memory/arena.h"

namespace tamis::internal {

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

  struct Node;

  // The leaf in which the writer expects to insert a key. After a split, Insert ignores the spot
  // and searches again.
  struct Spot {
    Node* leaf;  // null while the tree is empty
    size_t node_bytes;
  };
  // Finds the spot for `key`, and starts to fetch its leaf without waiting for it.
  Spot SpotOf(std::string_view key) const { return {LeafToWrite(key), node_bytes_}; }
  // Makes `entry` the newest version of its key, and links it to the one before.
  void Insert(MemEntry& entry, Spot spot);
  size_t node_bytes() const { return node_bytes_; }  // only the writer may call this

  // Starts to fetch the leaf as SpotOf does, but is safe for a thread that is not yet the writer.
  void PrefetchLeafOf(std::string_view key) const { GuessLeafOf(key); }
  // Returns the newest version of `key`, or null if the key is missing.
  const MemEntry* Find(std::string_view key) const;
  // Copies the leaf in which `key` belongs.
  void CopyLeafOf(std::string_view key, LeafCopy& copy) const;
  // Copies the leaf that has the last key below `key`, or the very last leaf for nullopt.
  void CopyLeafBefore(std::optional<std::string_view> key, LeafCopy& copy) const;

  // Estimates how many keys lie in [begin, end). It counts exactly only near the two bounds.
  uint64_t EstimateKeys(std::string_view begin, std::optional<std::string_view> end) const;

 private:
  struct Inner;
  struct Fences;

  // Allocates nodes next to each other. Scattered among the rows, each would lie on a memory page
  // of its own, and a search would miss the TLB more often.
  class Slabs {
   public:
    char* Allocate(size_t size, Arena& arena);

   private:
    std::span<char> free_;
    size_t count_ = 0;
  };

  template <class Choose, class Read>
  void ReadLeaf(Choose choose, Read read) const;
  Node* GuessLeafOf(std::string_view key) const;
  Node* LeafToWrite(std::string_view key) const;
  Node& LeafWithRoom(std::string_view key);
  Node& NewNode(int level);
  static uint64_t KeysUnder(const Node& node, std::optional<std::string_view> begin,
                            std::optional<std::string_view> end);
  void Split(Inner* parent, size_t slot, Node& node, const Fences& fences, std::string_view key);

  Arena& arena_;
  std::atomic<Node*> root_ = nullptr;
  // Only the writer uses the members below, so they lie on a cache line that readers do not need.
  alignas(kCacheLineSize) size_t node_bytes_ = 0;
  Slabs leaves_;
  Slabs inner_nodes_;
  Node* last_leaf_ = nullptr;
  bool appending_ = false;  // the last insert went to last_leaf_
};

}  // namespace tamis::internal
