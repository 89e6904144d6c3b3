#include "tools/rows/row_parser.h"

#include <arpa/inet.h>

#include <array>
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

bool IsAddress(std::string_view text) {
  const bool version_6 = text.find(':') != std::string_view::npos;
  if (version_6) text = text.substr(0, text.find('%'));
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  if (text.size() >= terminated.size()) return false;
  text.copy(terminated.data(), text.size());
  in6_addr address = {};
  return inet_pton(version_6 ? AF_INET6 : AF_INET, terminated.data(), &address) == 1;
}

std::string_view WithoutComment(std::string_view line, std::string_view mark) {
  for (size_t place = line.find(mark); place != std::string_view::npos;
       place = line.find(mark, place + 1)) {
    if (place > 0 && line[place - 1] != ' ' && line[place - 1] != '\t') continue;
    return line.substr(0, line.substr(0, place).find_last_not_of(" \t") + 1);
  }
  return line;
}

std::string LongKeyComplaint() {
  return fmt::format("the key is longer than the limit of {} bytes", kMaxKeySize);
}

}  // namespace tamis::tools
