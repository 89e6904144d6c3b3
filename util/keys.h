// Comparing keys quickly.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "util/coding.h"

namespace tamis::internal {

// Returns the head of a key: the eight bytes after the first `skip`, padded with zeros, as an
// integer. Among keys that share those first bytes, a smaller head means a smaller key. Equal heads
// decide nothing.
[[gnu::always_inline]] inline uint64_t KeyHead(std::string_view key, size_t skip) {
  if (key.size() >= skip + 8) return __builtin_bswap64(Load<uint64_t>(key.data() + skip));
  if (key.size() <= skip) return 0;
  const size_t count = key.size() - skip;
  if (key.size() >= 8) {
    return __builtin_bswap64(Load<uint64_t>(key.data() + key.size() - 8)) << (64 - 8 * count);
  }
  uint64_t head = 0;
  for (size_t i = 0; i < count; ++i) {
    head |= uint64_t{static_cast<uint8_t>(key[skip + i])} << (56 - 8 * i);
  }
  return head;
}

inline size_t SharedPrefixSize(std::string_view a, std::string_view b) {
  const size_t most = std::min(a.size(), b.size());
  size_t size = 0;
  for (; size + 8 <= most; size += 8) {
    const uint64_t difference = Load<uint64_t>(a.data() + size) ^ Load<uint64_t>(b.data() + size);
    if (difference != 0) return size + static_cast<size_t>(std::countr_zero(difference)) / 8;
  }
  while (size < most && a[size] == b[size]) ++size;
  return size;
}

// Compares as a.compare(b) does, but avoids memcmp, whose call costs more than comparing short
// keys.
inline int CompareKeys(std::string_view a, std::string_view b) {
  const size_t shared = SharedPrefixSize(a, b);
  if (shared == a.size()) return shared == b.size() ? 0 : -1;
  if (shared == b.size()) return 1;
  return static_cast<uint8_t>(a[shared]) - static_cast<uint8_t>(b[shared]);
}

// Returns a negative number if `key` sorts before every key that starts with `prefix`, a positive
// one if it sorts after them all, and zero if it starts with `prefix`.
inline int CompareToPrefix(std::string_view key, std::string_view prefix) {
  return CompareKeys(key.substr(0, prefix.size()), prefix);
}

// Returns the shortest string that is above `before` and not above `key`, or `key` if the two are
// equal.
inline std::string_view Separator(std::string_view before, std::string_view key) {
  return key.substr(0, SharedPrefixSize(before, key) + 1);
}

// Returns the smallest key above `key`.
inline std::string KeyAfter(std::string_view key) { return std::string(key) + '\0'; }

// Returns how many of the indexes 0 to count - 1 satisfy `before`, which must be true up to some
// index and false from there on. The search has no branch on the data, since that would be
// mispredicted half of the time.
template <class Predicate>
size_t PartitionPoint(size_t count, Predicate before) {
  if (count == 0) return 0;
  size_t base = 0;
  while (count > 1) {
    const size_t half = count / 2;
    base += half & -static_cast<size_t>(before(base + half - 1));
    count -= half;
  }
  return base + static_cast<size_t>(before(base));
}

// Does the same for a fixed count of 31 or 32. It calls `before` more often than a binary search
// would, but in two rounds, and the calls within a round do not wait for each other.
template <size_t kCount, class Predicate>
[[gnu::always_inline]] inline size_t PartitionPointOfFew(Predicate before) {
  static_assert(kCount == 31 || kCount == 32);
  size_t first = 0;
  for (size_t last = 7; last < 24; last += 8) first += 8 * static_cast<size_t>(before(last));
  size_t count = first;
  for (size_t i = 0; i < kCount - 24; ++i) count += static_cast<size_t>(before(first + i));
  return count;
}

}  // namespace tamis::internal
