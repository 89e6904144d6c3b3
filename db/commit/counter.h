// Counters are values that hold a 64-bit integer as decimal text.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "db/log/operation.h"
#include "tamis/status.h"

namespace tamis::internal {

inline constexpr size_t kLongestCounter = 20;  // a minus sign and 19 digits

class CounterText {
 public:
  explicit CounterText(int64_t number);
  std::string_view view() const { return {digits_.data(), size_}; }

 private:
  std::array<char, kLongestCounter> digits_{};
  size_t size_;
};

// What an increment finds under its key.
struct Counter {
  static Counter Of(std::string_view value, uint64_t expiry);
  // `row` is the key's last write.
  static Counter Of(const Row& row, uint64_t now);

  // Returns the counter that `increment` leaves. `family` is for the message of an error.
  Result<Counter> Plus(const Operation& increment, std::string_view family) const;

  bool present = false;
  std::optional<int64_t> number = 0;  // nullopt if the value is no integer
  uint64_t expiry = 0;
};

}  // namespace tamis::internal
