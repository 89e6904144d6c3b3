#include "tools/rows/row_parser.h"

#include <charconv>
#include <system_error>

#include <fmt/format.h>

namespace tamis::tools {

std::optional<size_t> WholeNumber(std::string_view text) {
  size_t number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

void RefuseLongKey(const LineReader& lines, uint64_t line) {
  lines.RefuseAt(line, fmt::format("the key is longer than the limit of {} bytes", kMaxKeySize));
}

void RefuseCarriageReturn(const LineReader& lines) {
  lines.Refuse("a carriage return inside the line; end lines with LF or CRLF");
}

}  // namespace tamis::tools
