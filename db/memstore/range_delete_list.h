// The range deletes of a memstore, for one writer and readers that take no lock.
//
// A reader may read as of any sequence, and a plain list would cost it a step for each delete. So
// delete number n also carries a layer, which is the last 2^k deletes up to itself flattened into
// disjoint ranges, where 2^k is the lowest set bit of n. The first n deletes are then one layer for
// each set bit of n, as in a Fenwick tree, and nothing changes once it is published.
#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "table/range_deletes.h"
#include "util/memory/arena.h"

namespace tamis::internal {

class RangeDeleteList {
 public:
  // Copies the keys into `arena`, and returns how many bytes the delete took there. Deletes must be
  // added in the order of their sequences.
  size_t Add(RangeDelete range, Arena& arena);

  bool empty() const { return newest_.load(std::memory_order_acquire) == nullptr; }
  bool HasAnyAfter(Sequence sequence) const {
    const Node* newest = newest_.load(std::memory_order_acquire);
    return newest != nullptr && newest->own.sequence > sequence;
  }
  bool Ask(Coverage& coverage, std::string_view key, Sequence visible) const;
  Sequence NewestOver(std::string_view key, Sequence visible) const {
    if (empty()) [[likely]]
      return 0;
    Coverage coverage;
    Ask(coverage, key, visible);
    return coverage.sequence;
  }
  std::vector<RangeDelete> UpTo(Sequence visible) const;

 private:
  struct Node {
    RangeDelete own;
    size_t number;
    const Node* previous;
    const Node* before_layer;
    std::span<const RangeDelete> layer;
  };

  const Node* NewestVisible(Sequence visible) const;

  // This is stored with release and loaded with acquire, so whoever sees a node sees all that it
  // points to.
  std::atomic<const Node*> newest_ = nullptr;
};

}  // namespace tamis::internal
