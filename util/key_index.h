#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "util/cpu.h"
#include "util/keys.h"

namespace tamis::internal {

// A sorted list of keys, built for quick searches. It finds the file in a run, the chunk in a file
// and the page in a chunk. A search compares heads: a key's head is the eight bytes that follow the
// prefix shared by all the keys, read as an integer. The keys themselves are read only on a tie.
//
// A binary search of a list that is not in the processor's cache would wait for one miss after
// another. So the heads are split into groups, and the first of each group is kept in the object
// itself. Those pick one group, whose cache lines are all fetched at once.
class KeyIndex {
 public:
  // `keys` must be sorted, and may repeat. Each indexed key is `prefix` followed by one of them.
  explicit KeyIndex(std::span<const std::string_view> keys, std::string_view prefix = {},
                    std::pmr::memory_resource* memory = std::pmr::new_delete_resource());

  size_t size() const { return heads_.size(); }
  size_t memory_bytes() const;

  // Returns how many keys are not above `key`.
  size_t CountUpTo(std::string_view key) const {
    return CountUpTo(key, [](size_t /*first*/, size_t /*count*/) {});
  }
  // Does the same, and calls `narrowed(first, count)` as soon as it knows which group probably
  // holds the last such key, so that the caller can prefetch data of its own.
  template <class Narrowed>
  size_t CountUpTo(std::string_view key, Narrowed narrowed) const {
    const int order = CompareToPrefix(key, prefix_);
    if (order != 0) return order < 0 ? 0 : size();
    const uint64_t head = KeyHead(key, prefix_.size());
    size_t count = GroupsUpTo(head);
    if (count == 0) return 0;
    uint64_t last = group_heads_[count - 1];
    if (group_size_ > 1) {
      const size_t first = (count - 1) * group_size_;
      const size_t members = PrefetchGroup(first, narrowed);
      count = first + PartitionPoint(members, [&](size_t i) { return heads_[first + i] <= head; });
      last = heads_[count - 1];
    }
    return last != head ? count : BreakTie(key.substr(prefix_.size()), count);
  }
  // Does only the first part of CountUpTo: it starts to fetch the group, and does not wait for it.
  template <class Narrowed>
  void PrefetchGroupOf(std::string_view key, Narrowed narrowed) const {
    if (const size_t count = GroupsUpTo(KeyHead(key, prefix_.size())); count > 0)
      PrefetchGroup((count - 1) * group_size_, narrowed);
  }

  bool KeyEquals(size_t i, std::string_view key) const {
    return key.starts_with(prefix_) && key.substr(prefix_.size()) == Suffix(i);
  }
  std::string Key(size_t i) const { return std::string(prefix_).append(Suffix(i)); }

 private:
  static constexpr size_t kGroups = 32;

  size_t GroupsUpTo(uint64_t head) const {
    return std::min(group_count_, PartitionPointOfFew<kGroups>(
                                      [&](size_t i) { return group_heads_[i] <= head; }));
  }
  // Prefetches the group that starts at `first`, and returns how many keys it has.
  template <class Narrowed>
  size_t PrefetchGroup(size_t first, Narrowed narrowed) const {
    const size_t members = std::min(group_size_, size() - first);
    Prefetch(&heads_[first],
             std::min(members * sizeof(uint64_t) + kCacheLineSize, 4 * kCacheLineSize));
    narrowed(first, members);
    return members;
  }
  size_t BreakTie(std::string_view suffix, size_t count) const;
  std::string_view Suffix(size_t i) const {
    return {suffixes_.data() + offsets_[i], offsets_[i + 1] - offsets_[i]};
  }

  std::string prefix_;
  std::pmr::vector<uint64_t> heads_;
  size_t group_size_ = 1;
  size_t group_count_ = 0;
  std::array<uint64_t, kGroups> group_heads_{};  // the first of each group, then UINT64_MAX
  std::pmr::vector<size_t> offsets_;             // in suffixes_, with one more for the end
  std::pmr::string suffixes_;
};

}  // namespace tamis::internal
