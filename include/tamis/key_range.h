#pragma once

#include "tamis/require_cxx20.h"

#include <optional>
#include <string>
#include <string_view>

namespace tamis {

// The keys in [begin, end), in memcmp order. It owns its bounds. A range whose end is not after its
// beginning is empty.
class KeyRange {
 public:
  // Makes the range of all keys.
  KeyRange() = default;

  static KeyRange Between(std::string_view begin, std::string_view end);
  static KeyRange From(std::string_view begin);
  static KeyRange Before(std::string_view end);
  static KeyRange Prefix(std::string_view prefix);

  const std::string& begin_key() const { return begin_; }
  // Returns nullopt if the range has no upper bound.
  const std::optional<std::string>& end_key() const { return end_; }

  bool Contains(std::string_view key) const { return key >= begin_ && (!end_ || key < *end_); }
  bool empty() const { return end_ && *end_ <= begin_; }

 private:
  std::string begin_;
  std::optional<std::string> end_;
};

}  // namespace tamis
