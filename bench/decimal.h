// Every engine keeps a counter as decimal text. These calls are timed, so none allocates.
#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <system_error>

namespace tamis::bench {

class Decimal {
 public:
  explicit Decimal(int64_t number) {
    char* const first = digits_.data();
    size_ = static_cast<size_t>(std::to_chars(first, first + digits_.size(), number).ptr - first);
  }
  // The view lives as long as this object.
  std::string_view text() const { return {digits_.data(), size_}; }

 private:
  std::array<char, 20> digits_{};
  size_t size_;
};

inline std::optional<int64_t> ParseDecimal(std::string_view text) {
  int64_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

}  // namespace tamis::bench
