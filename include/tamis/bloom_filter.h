// The engine's Bloom filter, on its own. docs/filters.md has recipes.
//
//   tamis::BloomFilter taken = tamis::BloomFilter::Create(1'000'000, 0.01).value();
//   taken.Add("ada");
//   if (!taken.MayContain("grace")) { /* certainly never added */ }
#pragma once

#include "tamis/require_cxx20.h"

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "tamis/key.h"
#include "tamis/status.h"

namespace tamis {

inline constexpr double kMinBloomRate = 1e-9;
inline constexpr uint64_t kMaxBloomBits = uint64_t{1} << 38;  // 32 GiB
inline constexpr uint32_t kMaxBloomHashes = 64;

namespace internal {
class BloomStack;
template <class T>
concept BloomNumber = KeyInteger<T> || KeyFloat<T>;
}  // namespace internal

// A key, which is a string of any length or a number, hashed once so that it can be given to any
// filter. Numbers that are equal are one key whatever their types, and so are all NaNs. A number is
// not the string of its digits.
class BloomKey {
 public:
  explicit BloomKey(std::string_view key);
  template <internal::BloomNumber T>
  explicit BloomKey(T number) {
    if constexpr (internal::KeyFloat<T>) {
      hash_ = HashDouble(static_cast<double>(number));
    } else if constexpr (std::is_signed_v<T>) {
      hash_ = HashSigned(number);
    } else {
      hash_ = HashUnsigned(number);
    }
  }

  // The hash is the same on every machine and in every release.
  uint64_t hash() const { return hash_; }

 private:
  static uint64_t HashSigned(int64_t number);
  static uint64_t HashUnsigned(uint64_t number);
  static uint64_t HashDouble(double number);

  uint64_t hash_ = 0;
};

namespace internal {

template <class Keys>
concept BloomKeyRange = requires(const Keys& keys) { BloomKey(*std::begin(keys)); };

template <BloomKeyRange Keys>
std::vector<BloomKey> HashAll(const Keys& keys) {
  std::vector<BloomKey> hashed;
  if constexpr (requires { std::size(keys); }) hashed.reserve(std::size(keys));
  for (const auto& key : keys) hashed.emplace_back(key);
  return hashed;
}

}  // namespace internal

struct BloomFilterInfo {
  bool grows = false;
  uint64_t bits = 0;
  uint32_t hash_count = 0;  // bits set per key; if the filter grows, for the keys added now
  uint64_t capacity = 0;    // the keys that its present bits are meant for
  double target_rate = 0;   // the false-positive rate that it aims at, up to that capacity

  // The fields below are computed from the bits that are set.
  uint64_t estimated_keys = 0;  // distinct keys; too low once nearly every bit is set
  double fill = 0;              // the share of bits that are set, from 0 to 1
  double false_positive_rate = 0;
  bool overfull = false;  // it is past its capacity, and misses its target rate
};

// A set that may say "maybe" of a key that it lacks, and never says "no" of one that it has. Keys
// cannot be removed or listed.
//
// Any number of threads may make any calls at once, and none takes a lock. A call sees every key
// whose Add returned before it began. A filter that was moved from may only be assigned or
// destroyed.
class BloomFilter {
 public:
  // Creates a filter of fixed size. `expected_keys` must be at least 1, and the rate from
  // kMinBloomRate to below 1. Adding more keys than expected raises the rate. Returns
  // StatusCode::kNoSpace if the memory cannot be allocated.
  static Result<BloomFilter> Create(uint64_t expected_keys, double false_positive_rate);
  // Creates a filter of `bits` bits (1 to kMaxBloomBits), rounded up to a multiple of 512. Each key
  // sets `hash_count` of them (1 to kMaxBloomHashes).
  static Result<BloomFilter> CreateWithBits(uint64_t bits, uint32_t hash_count);
  // Creates a filter that keeps its rate however many keys are added. It is a series of fixed-size
  // filters, called stages, and adds one of twice the capacity whenever the last is full. It takes
  // more memory and time than a filter of the right size.
  static Result<BloomFilter> CreateGrowing(uint64_t initial_keys, double false_positive_rate);

  // A damaged file gives StatusCode::kCorruption, and never a filter that lacks keys.
  static Result<BloomFilter> Load(const std::filesystem::path& path);
  // Replaces the file atomically. The new file survives power loss, and loads on any machine.
  Status Save(const std::filesystem::path& path) const;

  BloomFilter(BloomFilter&&) noexcept;
  BloomFilter& operator=(BloomFilter&&) noexcept;
  ~BloomFilter();

  // Returns true if the key was certainly new. If several threads add the same key at once, more
  // than one of them may get true.
  bool Add(std::string_view key);
  bool Add(BloomKey key);
  bool Add(internal::BloomNumber auto key) { return Add(BloomKey(key)); }

  // Returns false only if the key was never added. True may be a false positive.
  bool MayContain(std::string_view key) const;
  bool MayContain(BloomKey key) const;
  bool MayContain(internal::BloomNumber auto key) const { return MayContain(BloomKey(key)); }

  // These call Add or MayContain for each of a range of strings, numbers or BloomKeys, and return
  // the answers in order. They fetch the memory of many keys at once.
  std::vector<bool> MultiAdd(std::span<const BloomKey> keys);
  std::vector<bool> MultiAdd(const internal::BloomKeyRange auto& keys) {
    return MultiAdd(std::span<const BloomKey>(internal::HashAll(keys)));
  }
  std::vector<bool> MultiMayContain(std::span<const BloomKey> keys) const;
  std::vector<bool> MultiMayContain(const internal::BloomKeyRange auto& keys) const {
    return MultiMayContain(std::span<const BloomKey>(internal::HashAll(keys)));
  }

  // Makes this the union of the two. They must have the same bits and hash count, as filters made
  // with the same arguments do, and neither may be one that grows.
  Status Merge(const BloomFilter& other);

  // Marks the filter as one whose keys have A to Z turned to lower case, so that whoever loads it
  // knows to do the same before adding or checking a key. The filter itself changes no key. A saved
  // file keeps the mark, Redis does not, and a union has it only if both filters do.
  void MarkLowercase();
  bool lowercase() const;

  // Describes the filter. This reads all of its bits.
  BloomFilterInfo Info() const;

 private:
  friend class RedisBloomFilter;
  explicit BloomFilter(std::unique_ptr<internal::BloomStack> stack);

  // These two serve only a filter that does not grow. `info` must be valid, and `bytes` as long as
  // it says.
  static Result<BloomFilter> FromBits(const BloomFilterInfo& info, std::string_view bytes);
  void AppendBits(std::string& bytes) const;

  std::unique_ptr<internal::BloomStack> stack_;
};

}  // namespace tamis
