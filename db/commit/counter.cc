#include "db/commit/counter.h"

#include <charconv>

#include "db/tree/visibility.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

// It accepts only what CounterText writes, so no plus sign, blank or leading zero.
std::optional<int64_t> ParseCounter(std::string_view text) {
  const char* const end = text.data() + text.size();
  int64_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  if (text.size() > 1 && text[text[0] == '-' ? 1 : 0] == '0') return std::nullopt;
  return number;
}

}  // namespace

CounterText::CounterText(int64_t number)
    : size_(static_cast<size_t>(std::to_chars(digits_.begin(), digits_.end(), number).ptr -
                                digits_.data())) {}

Counter Counter::Of(std::string_view value, uint64_t expiry) {
  return {true, ParseCounter(value), expiry};
}

Counter Counter::Of(const Row& row, uint64_t now) {
  return FateOf(row, /*range_delete=*/0, now) == Fate::kLive ? Of(row.value, row.expiry)
                                                             : Counter();
}

Result<Counter> Counter::Plus(const Operation& increment, std::string_view family) const {
  const int64_t by = ParseCounter(increment.value).value_or(0);
  int64_t sum = 0;
  if (number && !__builtin_add_overflow(*number, by, &sum))
    return Counter{true, sum, present ? expiry : increment.expiry};
  return InvalidArgument("cannot increment the key ", QuotedKey(increment.key), " of family ",
                         Quoted(family), ": ",
                         number ? Concat(*number, " plus ", by, " does not fit in 64 bits")
                                : "its value is not a decimal integer of 64 bits");
}

}  // namespace tamis::internal
