// Finds, in one pass over sorted keys, the prefixes that hold a real share of the keys or bytes.
//
// Keys that share a prefix are neighbours, so the prefixes of the last key are the only ones whose
// counts can still grow. They are kept as a stack, each with the totals from before its first key.
// A prefix is counted when a key leaves it, and forgotten if it has under a hundredth of the totals
// so far. Totals only grow, so it could never have reached that share later: the counts are exact,
// and memory does not grow with the number of keys.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tamis::tools {

struct Tally {
  uint64_t keys = 0;
  uint64_t bytes = 0;  // of keys and values, before compression
  uint64_t expiring = 0;

  void operator+=(const Tally& other) {
    keys += other.keys;
    bytes += other.bytes;
    expiring += other.expiring;
  }
  Tally operator-(const Tally& other) const {
    return {keys - other.keys, bytes - other.bytes, expiring - other.expiring};
  }
};

struct Prefix {
  std::string text;
  Tally tally;                        // of every key that begins with it
  std::vector<Prefix> children = {};  // by bytes, the largest first

  // The keys that are in no child.
  Tally Rest() const;
};

class PrefixFinder {
 public:
  static constexpr size_t kLongest = 128;

  // Keys must rise. `tally` may stand for many keys of a sample. Returns how many bytes, up to
  // kLongest, the key shares with the one before.
  size_t Add(std::string_view key, const Tally& tally);
  // The empty prefix, with those beneath it that a person would name: see docs/cli.md.
  Prefix Finish();

 private:
  struct Open {
    size_t size = 0;
    Tally before;
    bool one_row = false;
  };
  struct Found {
    std::string text;
    size_t parent_size;  // every longer beginning of `text` has the same keys as `text`
    Tally tally;
    bool one_row;
    std::vector<Found> children = {};
  };

  void CloseLongerThan(size_t shared);
  bool IsLarge(const Tally& tally) const {
    return tally.keys * 100 >= total_.keys ||
           (tally.bytes * 100 >= total_.bytes && tally.bytes > 0);
  }
  void Keep(const Open& prefix, size_t parent_size);
  void ForgetSmall();
  void Choose(const Found& found, bool outermost, std::vector<Prefix>& chosen) const;

  Tally total_;
  std::array<char, kLongest> last_{};
  size_t last_size_ = 0;
  std::array<Open, kLongest + 1> open_{};  // by rising size, from the empty prefix
  size_t top_ = 0;
  std::vector<Found> found_;  // each after those that begin with it
  size_t forget_at_ = 0;
};

}  // namespace tamis::tools
