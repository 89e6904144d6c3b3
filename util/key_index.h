#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "util/keys.h"

namespace tamis::internal {

// A sorted list of keys, searched by the heads that follow their shared prefix. It finds the file
// in a run, the chunk in a file and the page in a chunk.
class KeyIndex {
 public:
  // `keys` are sorted, and may repeat. `prefix` stands in front of each.
  explicit KeyIndex(std::span<const std::string_view> keys, std::string_view prefix = {},
                    std::pmr::memory_resource* memory = std::pmr::new_delete_resource());

  size_t size() const { return heads_.size(); }
  size_t memory_bytes() const;

  // How many keys are not above `key`.
  size_t CountUpTo(std::string_view key) const {
    const int order = CompareToPrefix(key, prefix_);
    if (order != 0) return order < 0 ? 0 : size();
    const uint64_t head = KeyHead(key, prefix_.size());
    const size_t count = PartitionPoint(size(), [&](size_t i) { return heads_[i] <= head; });
    if (count == 0 || heads_[count - 1] != head) [[likely]]
      return count;
    return BreakTie(key.substr(prefix_.size()), count);
  }

  bool KeyEquals(size_t i, std::string_view key) const {
    return key.starts_with(prefix_) && key.substr(prefix_.size()) == Suffix(i);
  }
  std::string Key(size_t i) const { return std::string(prefix_).append(Suffix(i)); }

 private:
  size_t BreakTie(std::string_view suffix, size_t count) const;
  std::string_view Suffix(size_t i) const {
    return {suffixes_.data() + offsets_[i], offsets_[i + 1] - offsets_[i]};
  }

  std::string prefix_;
  std::pmr::vector<uint64_t> heads_;
  std::pmr::vector<size_t> offsets_;  // in suffixes_, with one more for the end
  std::pmr::string suffixes_;
};

}  // namespace tamis::internal
