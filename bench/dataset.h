// The bytes of keys and values. These calls are timed with the engine's, so each takes a few
// nanoseconds and none allocates.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace tamis::bench {

// Which write benchmark last put a key.
enum class Version : uint8_t { kAbsent = 0 };

// A stored row, or what a lookup must find, before it is spelt out.
struct Entry {
  uint32_t number;
  Version version;
};

// A key that is never stored: the `nth` one after key `number` and before the next.
struct Gap {
  uint32_t number;
  uint32_t nth;
};

// Spells keys for one thread. A view lives until the next call.
class KeyMaker {
 public:
  // `key_size` must hold the digits of every number asked for.
  explicit KeyMaker(size_t key_size)
      : buffer_(kDigits + key_size + sizeof(Gap::nth), '0'), key_size_(key_size) {}

  // The number in decimal, padded with zeros.
  std::string_view Key(uint32_t number) {
    const Digits digits = Spell(number);
    std::memcpy(buffer_.data() + key_size_, &digits, sizeof digits);
    return {buffer_.data() + kDigits, key_size_};
  }

  // The key and a suffix, which is "." for the first gap and one byte for the first 256.
  std::string_view Key(Gap gap) {
    const uint32_t suffix = gap.nth + '.';
    std::memcpy(buffer_.data() + kDigits + key_size_, &suffix, sizeof suffix);
    return {Key(gap.number).data(), key_size_ + (gap.nth < 256 ? 1 : sizeof suffix)};
  }

  // Whether `key` is Key(number). A key of the usual size is compared in registers, since memcmp
  // would stall on bytes that were only just stored.
  bool Matches(std::string_view key, uint32_t number) {
    if (key_size_ != kDigits || key.size() != kDigits) return key == Key(number);
    Digits digits;
    std::memcpy(&digits, key.data(), sizeof digits);
    return digits == Spell(number);
  }

 private:
  struct Digits {
    uint64_t high;
    uint64_t low;
    friend bool operator==(const Digits&, const Digits&) = default;
  };
  static_assert(std::endian::native == std::endian::little);
  // Always written in full. Those that a short key lacks land before it in the buffer.
  static constexpr size_t kDigits = sizeof(Digits);
  static constexpr uint64_t kZeros = 0x30303030'30303030;

  static Digits Spell(uint32_t number) {
    if (number < 100'000'000) return {kZeros, EightDigits(number)};
    return {EightDigits(number / 100'000'000), EightDigits(number % 100'000'000)};
  }

  // Splits lanes of 8, 4 and 2 digits in half, dividing all lanes with one multiplication.
  static uint64_t EightDigits(uint64_t n) {
    const uint64_t fours = (n / 10'000) | ((n % 10'000) << 32);
    const uint64_t hundreds = ((fours * 10'486) >> 20) & 0x0000007f'0000007f;
    const uint64_t twos = hundreds | ((fours - (hundreds * 100)) << 16);
    const uint64_t tens = ((twos * 103) >> 10) & 0x000f000f'000f000f;
    return tens | ((twos - (tens * 10)) << 8) | kZeros;
  }

  std::string buffer_;
  size_t key_size_;
};

// Values are slices of one text, which is small enough to stay in the processor's cache and longer
// than Snappy's window. Neighbouring keys get slices that do not overlap, so a block compresses
// only as far as its values do. The text is the same in every run.
class ValuePool {
 public:
  ValuePool(size_t value_size, double compression_ratio);

  std::string_view Value(Entry entry) const {
    const uint64_t place = entry.number + (static_cast<uint64_t>(entry.version) * kVersionStride);
    return {text_.data() + (place * pieces_per_value_ % kSlices * piece_size_), value_size_};
  }

 private:
  // A prime, so that all versions of a key differ, and so do keys a round number apart.
  static constexpr uint64_t kSlices = 2039;
  // The golden section of kSlices, which keeps the slices of successive versions far apart.
  static constexpr uint64_t kVersionStride = 779;

  size_t value_size_;
  size_t piece_size_;
  uint64_t pieces_per_value_;
  std::string text_;
};

}  // namespace tamis::bench
