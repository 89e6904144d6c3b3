#include "tamis/key_range.h"

#include <utility>

namespace tamis {

KeyRange KeyRange::Between(std::string_view begin, std::string_view end) {
  KeyRange range = From(begin);
  range.end_ = end;
  return range;
}

KeyRange KeyRange::From(std::string_view begin) {
  KeyRange range;
  range.begin_ = begin;
  return range;
}

KeyRange KeyRange::Before(std::string_view end) { return Between({}, end); }

KeyRange KeyRange::Prefix(std::string_view prefix) {
  KeyRange range = From(prefix);
  // If the prefix is empty or all 0xFF, no key sorts after the range, so it has no end.
  const size_t last = prefix.find_last_not_of('\xFF');
  if (last == std::string_view::npos) return range;
  std::string end(prefix.substr(0, last + 1));
  end.back() = static_cast<char>(static_cast<unsigned char>(end.back()) + 1);
  range.end_ = std::move(end);
  return range;
}

}  // namespace tamis
