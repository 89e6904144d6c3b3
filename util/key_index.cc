#include "util/key_index.h"

namespace tamis::internal {

KeyIndex::KeyIndex(std::span<const std::string_view> keys, std::string_view prefix,
                   std::pmr::memory_resource* memory)
    : prefix_(prefix), heads_(memory), offsets_(memory), suffixes_(memory) {
  group_heads_.fill(UINT64_MAX);
  if (keys.empty()) return;
  const size_t shared = SharedPrefixSize(keys.front(), keys.back());
  prefix_ += keys.front().substr(0, shared);
  size_t suffix_bytes = 0;
  for (const std::string_view key : keys) suffix_bytes += key.size() - shared;
  suffixes_.reserve(suffix_bytes);
  heads_.reserve(keys.size());
  offsets_.reserve(keys.size() + 1);
  offsets_.push_back(0);
  for (const std::string_view key : keys) {
    heads_.push_back(KeyHead(key, shared));
    suffixes_ += key.substr(shared);
    offsets_.push_back(suffixes_.size());
  }
  group_size_ = (size() + group_heads_.size() - 1) / group_heads_.size();
  for (size_t i = 0; i < size(); i += group_size_) group_heads_[group_count_++] = heads_[i];
}

size_t KeyIndex::memory_bytes() const {
  return prefix_.capacity() + suffixes_.capacity() + heads_.capacity() * sizeof(uint64_t) +
         offsets_.capacity() * sizeof(size_t);
}

// Finishes CountUpTo when the last of the first `count` keys has the same head as `suffix`.
size_t KeyIndex::BreakTie(std::string_view suffix, size_t count) const {
  const auto not_above = [&](size_t i) { return CompareKeys(Suffix(i), suffix) <= 0; };
  if (not_above(count - 1)) return count;
  const uint64_t head = heads_[count - 1];
  return PartitionPoint(count - 1, [&](size_t i) { return heads_[i] < head || not_above(i); });
}

}  // namespace tamis::internal
