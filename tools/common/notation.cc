#include "tools/common/notation.h"

#include <algorithm>

#include <fmt/format.h>

#include "tools/common/program.h"
#include "tools/common/text.h"

namespace tamis::tools {

std::string Notation::Parse(std::string_view argument) const {
  std::string bytes(argument);
  if (hex && !FromHex(argument, bytes))
    throw Failure(Excerpt(argument) + " is not pairs of hex digits");
  if (escaped && !Unescape(argument, bytes))
    throw Failure(fmt::format("{} {}", Excerpt(argument), kBadEscape));
  return bytes;
}

void Notation::Write(std::string_view bytes, Output& out) const {
  if (hex || escaped) {
    out.Write(Show(bytes));
  } else if (null && bytes.find('\0') != std::string_view::npos) {
    throw Failure(Excerpt(bytes) + " has a NUL, so --null cannot carry it; add --escaped or --hex");
  } else {
    out.WriteData(bytes);
  }
}

void Notation::EndField(char separator, Output& out) const {
  if (null) separator = '\0';
  out.Write({&separator, 1});
}

std::string Notation::Show(std::string_view bytes) const {
  return hex ? ToHex(bytes) : Escape(bytes);
}

std::string Notation::ShowBriefly(std::string_view bytes, size_t shared) const {
  constexpr size_t kShown = 32;
  constexpr size_t kContext = 12;
  if (bytes.size() <= kShown) return Show(bytes);
  size_t begin = std::min(std::max(shared, kContext) - kContext, bytes.size() - kShown);
  size_t end = begin + kShown;
  if (!hex && IsUtf8(bytes)) {
    while (CountCharacters(bytes.substr(begin, 1)) == 0) ++begin;
    while (!IsUtf8(bytes.substr(begin, end - begin))) --end;
  }
  return fmt::format("{}{}{}", begin > 0 ? "..." : "", Show(bytes.substr(begin, end - begin)),
                     end < bytes.size() ? "..." : "");
}

std::string Notation::ShowRange(const KeyRange& range) const {
  std::string_view end = range.end_key() ? *range.end_key() : std::string_view();
  const bool inclusive = end.ends_with('\0');
  if (inclusive) end.remove_suffix(1);
  const size_t shared = end == range.begin_key() ? 0 : SharedSize(range.begin_key(), end);
  const auto show = [&](std::string_view key) {
    return key.empty() && !hex ? "\"\"" : ShowBriefly(key, shared);
  };
  if (!range.end_key()) return show(range.begin_key()) + " ..";
  return show(range.begin_key()) + (inclusive ? " .. " : " .. before ") + show(end);
}

void Notation::Set(Json& object, std::string_view name, std::string_view bytes) const {
  if (hex) {
    object.Set(name, ToHex(bytes));
  } else if (IsUtf8(bytes)) {
    object.Set(name, bytes);
  } else {
    object.Set(std::string(name).append(kHexSuffix), ToHex(bytes));
  }
}

void Notation::SetRange(Json& object, const KeyRange& range) const {
  Set(object, "from", range.begin_key());
  if (range.end_key()) Set(object, "to", *range.end_key());
}

void SetTtl(Json& object, std::optional<std::chrono::milliseconds> ttl) {
  if (ttl) object.Set("ttl_ms", ttl->count());
}

}  // namespace tamis::tools
