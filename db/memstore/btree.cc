#include "db/memstore/btree.h"

#include <algorithm>
#include <new>
#include <thread>
#include <utility>

#include "util/cpu.h"
#include "util/keys.h"

namespace tamis::internal {

// A word that the writer changes while readers look, with the memory orders that btree.h requires.
template <class T>
class NodeWord {
 public:
  T get() const { return value_.load(std::memory_order_acquire); }
  void set(T value) { value_.store(value, std::memory_order_release); }

 private:
  std::atomic<T> value_{};
};

struct NodePlace {
  size_t index;  // the first key that is not below the one sought
  bool equal;
};

// A node takes the heads of its keys after their first `prefix` bytes. If it lies between two
// separators, those bytes are a prefix of both, so every key that a search brings here shares them.
// A node on an edge of the tree lacks a separator, and is called `open`. Its prefix is only that of
// its own keys, so a search must check it.
struct alignas(kCacheLineSize) BTree::Node {
  explicit Node(int height) : level(static_cast<uint8_t>(height)) { Truncate(0); }

  bool leaf() const { return level == 0; }

  uint32_t StableVersion() const {
    for (;; std::this_thread::yield()) {
      if (const uint32_t seen = version.get(); seen % 2 == 0) return seen;
    }
  }
  // The writer calls this before a change, which makes the version odd, and again after it.
  void Tick() { version.set(version.get() + 1); }

  // If the writer is changing the node, the answer may be wrong, but it is within bounds.
  [[gnu::always_inline]] NodePlace Search(std::string_view key) const {
    const size_t size = count.get();
    const size_t skip = prefix.get();
    if (open.get() && size > 0) {
      const int order = CompareToPrefix(key, keys[0].get()->key().substr(0, skip));
      if (order != 0) return {order < 0 ? 0 : size, false};
    }
    const uint64_t head = KeyHead(key, skip);
    const size_t index =
        PartitionPointOfFew<kNodeKeys>([&](size_t i) { return heads[i].get() < head; });
    if (index >= size) return {size, false};
    return heads[index].get() != head ? NodePlace{index, false} : BreakTie(key, head, index, size);
  }

  // Returns the slot of the child in which `key` belongs. This must be an inner node.
  [[gnu::always_inline]] size_t ChildOf(std::string_view key) const {
    const NodePlace place = Search(key);
    return place.index + (place.equal ? 1 : 0);
  }

  NodePlace BreakTie(std::string_view key, uint64_t head, size_t low, size_t size) const {
    size_t high = low + 1;
    while (high < size && heads[high].get() == head) ++high;
    while (low < high) {
      const size_t middle = (low + high) / 2;
      const int order = CompareKeys(keys[middle].get()->key(), key);
      if (order == 0) return {middle, true};
      if (order < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return {low, false};
  }

  void InsertKey(size_t index, const MemEntry& entry) {
    const size_t size = count.get();
    for (size_t i = size; i > index; --i) {
      heads[i].set(heads[i - 1].get());
      keys[i].set(keys[i - 1].get());
    }
    heads[index].set(KeyHead(entry.key(), prefix.get()));
    keys[index].set(&entry);
    count.set(static_cast<uint32_t>(size + 1));
    if (open.get() && (index == 0 || index == size)) {
      if (const size_t shared = OwnPrefix(); shared != prefix.get()) TakeHeads(shared);
    }
  }

  void Truncate(size_t size) {
    count.set(static_cast<uint32_t>(size));
    for (size_t i = size; i < kNodeKeys; ++i) heads[i].set(UINT64_MAX);
  }

  // Updates the prefix after a split has narrowed the node to the keys between `low` and `high`.
  void Narrow(const MemEntry* low, const MemEntry* high) {
    const bool was_open = open.get();
    open.set(low == nullptr || high == nullptr);
    // Taking new heads costs a cache miss for each key. Unless the node was open the old ones are
    // still right, so they are kept if they have no ties.
    bool ties = false;
    for (size_t i = 1; i < count.get(); ++i) ties |= heads[i - 1].get() == heads[i].get();
    if (!was_open && !ties) return;
    const size_t shared = open.get() ? OwnPrefix() : SharedPrefixSize(low->key(), high->key());
    if (shared != prefix.get()) TakeHeads(shared);
  }

  size_t OwnPrefix() const {
    return SharedPrefixSize(keys[0].get()->key(), keys[count.get() - 1].get()->key());
  }

  void TakeHeads(size_t skip) {
    prefix.set(static_cast<uint32_t>(skip));
    for (size_t i = 0; i < count.get(); ++i) heads[i].set(KeyHead(keys[i].get()->key(), skip));
  }

  NodeWord<uint32_t> version;
  NodeWord<uint32_t> count;
  NodeWord<uint32_t> prefix;
  NodeWord<bool> open;
  const uint8_t level;                              // 0 for a leaf
  std::array<NodeWord<uint64_t>, kNodeKeys> heads;  // UINT64_MAX from `count` on
  std::array<NodeWord<const MemEntry*>, kNodeKeys> keys;
};

struct BTree::Inner : Node {
  using Node::Node;

  // Returns a child and starts to fetch all of it, so that its cache misses overlap.
  Node* Child(size_t slot) const {
    Node* child = children[slot].get();
    if (level == 1) {
      Prefetch(child, sizeof(Node));
    } else {
      Prefetch(child, sizeof(Inner));
    }
    return child;
  }

  std::array<NodeWord<Node*>, kNodeKeys + 1> children;
};

// The separators on either side of a node; null on an edge of the tree.
struct BTree::Fences {
  const MemEntry* low = nullptr;
  const MemEntry* high = nullptr;
};

char* BTree::Slabs::Allocate(size_t size, Arena& arena) {
  if (free_.empty()) {
    const size_t bytes = size * std::clamp<size_t>(count_ / 8, 1, 64);
    free_ = {arena.Allocate(bytes, alignof(Node)), bytes};
  }
  ++count_;
  return std::exchange(free_, free_.subspan(size)).data();
}

BTree::Node& BTree::NewNode(int level) {
  const size_t size = level == 0 ? sizeof(Node) : sizeof(Inner);
  node_bytes_ += size;
  char* memory = (level == 0 ? leaves_ : inner_nodes_).Allocate(size, arena_);
  Node& node = level == 0 ? *new (memory) Node(0) : *new (memory) Inner(level);
  node.open.set(true);
  return node;
}

BTree::Node* BTree::LeafToWrite(std::string_view key) const {
  const bool last = appending_ && CompareKeys(key, last_leaf_->keys[0].get()->key()) >= 0;
  return last ? last_leaf_ : GuessLeafOf(key);
}

void BTree::Insert(MemEntry& entry, Spot spot) {
  const bool usable =
      spot.leaf != nullptr && spot.node_bytes == node_bytes_ && spot.leaf->count.get() < kNodeKeys;
  Node& leaf = usable ? *spot.leaf : LeafWithRoom(entry.key());
  appending_ = &leaf == last_leaf_;
  const NodePlace place = leaf.Search(entry.key());
  if (place.equal) {
    entry.Supersede(*leaf.keys[place.index].get(), arena_);
    leaf.keys[place.index].set(&entry);
  } else {
    leaf.Tick();
    leaf.InsertKey(place.index, entry);
    leaf.Tick();
  }
}

BTree::Node& BTree::LeafWithRoom(std::string_view key) {
  if (root_.load() == nullptr) root_.store(last_leaf_ = &NewNode(0));
  // A full node is split on the way down, so its parent always has room.
  for (;;) {
    Inner* parent = nullptr;
    size_t slot = 0;
    Fences fences;
    Node* node = root_.load();
    while (node->count.get() < kNodeKeys) {
      if (node->leaf()) return *node;
      parent = static_cast<Inner*>(node);
      slot = parent->ChildOf(key);
      node = parent->Child(slot);
      if (slot > 0) fences.low = parent->keys[slot - 1].get();
      if (slot < parent->count.get()) fences.high = parent->keys[slot].get();
    }
    Split(parent, slot, *node, fences, key);
  }
}

void BTree::Split(Inner* parent, size_t slot, Node& node, const Fences& fences,
                  std::string_view key) {
  // Splitting in the middle would leave every node half empty when keys come in order.
  const bool appending = fences.high == nullptr && node.Search(key).index == kNodeKeys;
  const size_t middle = appending ? kNodeKeys - 2 : kNodeKeys / 2;
  const MemEntry& separator = *node.keys[middle].get();

  Node& right = NewNode(node.level);
  if (&node == last_leaf_) last_leaf_ = &right;
  const size_t first = node.leaf() ? middle : middle + 1;
  for (size_t i = first; i < kNodeKeys; ++i) {
    right.heads[i - first].set(node.heads[i].get());
    right.keys[i - first].set(node.keys[i].get());
  }
  for (size_t i = first; !node.leaf() && i <= kNodeKeys; ++i) {
    static_cast<Inner&>(right).children[i - first].set(static_cast<Inner&>(node).children[i].get());
  }
  right.count.set(static_cast<uint32_t>(kNodeKeys - first));
  right.prefix.set(node.prefix.get());
  right.open.set(node.open.get());
  right.Narrow(&separator, fences.high);

  Inner& above = parent != nullptr ? *parent : static_cast<Inner&>(NewNode(node.level + 1));
  above.Tick();
  node.Tick();
  for (size_t i = above.count.get(); i > slot; --i)
    above.children[i + 1].set(above.children[i].get());
  above.children[slot].set(&node);
  above.children[slot + 1].set(&right);
  above.InsertKey(slot, separator);
  node.Truncate(middle);
  node.Narrow(fences.low, &separator);
  if (parent == nullptr) root_.store(&above);
  node.Tick();
  above.Tick();
}

// Descends through the child that `choose` picks in each inner node, and calls `read` with the leaf
// and the first key after it. It starts again until a call has seen the leaf with no change under
// way.
template <class Choose, class Read>
void BTree::ReadLeaf(Choose choose, Read read) const {
  for (;;) {
    const Node* node = root_.load();
    if (node == nullptr) return;
    uint32_t version = node->StableVersion();
    bool whole = root_.load() == node;
    const MemEntry* next = nullptr;
    while (whole && !node->leaf()) {
      const size_t slot = choose(*node);
      const Node* child = static_cast<const Inner*>(node)->Child(slot);
      if (slot < node->count.get()) next = node->keys[slot].get();
      const uint32_t child_version = child->StableVersion();
      whole = node->version.get() == version;
      node = child;
      version = child_version;
    }
    if (!whole) continue;
    read(*node, next);
    if (node->version.get() == version) return;
  }
}

namespace {

void Copy(const BTree::Node& leaf, size_t position, const MemEntry* next, BTree::LeafCopy& copy) {
  copy.count = leaf.count.get();
  for (size_t i = 0; i < copy.count; ++i) copy.entries[i] = leaf.keys[i].get();
  copy.position = position;
  copy.next = next;
}

}  // namespace

// This checks no version, so the answer is certain only when the writer calls it.
BTree::Node* BTree::GuessLeafOf(std::string_view key) const {
  Node* node = root_.load();
  for (int level = node != nullptr ? node->level : 0; level > 0; --level)
    node = static_cast<const Inner*>(node)->Child(node->ChildOf(key));
  return node;
}

const MemEntry* BTree::Find(std::string_view key) const {
  const MemEntry* found = nullptr;
  ReadLeaf([&](const Node& node) { return node.ChildOf(key); },
           [&](const Node& leaf, const MemEntry*) {
             const NodePlace place = leaf.Search(key);
             found = place.equal ? leaf.keys[place.index].get() : nullptr;
           });
  return found;
}

void BTree::CopyLeafOf(std::string_view key, LeafCopy& copy) const {
  ReadLeaf([&](const Node& node) { return node.ChildOf(key); },
           [&](const Node& leaf, const MemEntry* next) {
             Copy(leaf, leaf.Search(key).index, next, copy);
           });
}

void BTree::CopyLeafBefore(std::optional<std::string_view> key, LeafCopy& copy) const {
  const auto below = [&](const Node& node) {
    return key ? node.Search(*key).index : size_t{node.count.get()};
  };
  ReadLeaf(below,
           [&](const Node& leaf, const MemEntry* next) { Copy(leaf, below(leaf), next, copy); });
}

// A split that runs meanwhile only makes the estimate a little worse.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
uint64_t BTree::KeysUnder(const Node& node, std::optional<std::string_view> begin,
                          std::optional<std::string_view> end) {
  const auto place = [&](std::string_view key) {
    return node.leaf() ? node.Search(key).index : node.ChildOf(key);
  };
  const size_t first = begin ? place(*begin) : 0;
  const size_t last = std::max<size_t>(first, end ? place(*end) : node.count.get());
  if (node.leaf()) return last - first;
  const auto& children = static_cast<const Inner&>(node).children;
  if (const Node& sample = *children[last / 2].get(); sample.leaf() && !begin && !end)
    return (last + 1) * sample.count.get();
  uint64_t keys = 0;
  for (size_t i = first; i <= last; ++i) {
    keys += KeysUnder(*children[i].get(), i == first ? begin : std::nullopt,
                      i == last ? end : std::nullopt);
  }
  return keys;
}

uint64_t BTree::EstimateKeys(std::string_view begin, std::optional<std::string_view> end) const {
  const Node* root = root_.load();
  return root != nullptr ? KeysUnder(*root, begin, end) : 0;
}

}  // namespace tamis::internal
