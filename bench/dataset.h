// The bytes of values. These calls are timed with the engine's, so each takes a few nanoseconds and
// none allocates.
#pragma once

#include <cstddef>
#include <cstdint>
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
