#include "tools/typed_key.h"

#include <cmath>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "tamis/key.h"
#include "tools/common/text.h"

namespace tamis::tools {
namespace {

template <class Integer>
std::string FieldToString(Integer number) {
  return std::to_string(number);
}

// A whole float keeps a point, since 7.0 and 7 are different keys.
std::string FieldToString(double number) {
  const std::string text = fmt::format("{}", number);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::string FieldToString(const std::string& bytes) {
  std::string text = "\"";
  for (const char character : Escape(bytes))
    text += character == '"' ? "\\x22" : std::string(1, character);
  return text + '"';
}

template <class Integer>
Json FieldToJson(Integer number) {
  return number;
}

Json FieldToJson(double number) {
  return std::isfinite(number) ? Json(number) : Json::Object({{"float", FieldToString(number)}});
}

Json FieldToJson(const std::string& bytes) {
  return IsUtf8(bytes) ? Json(bytes) : Json::Object({{"hex", ToHex(bytes)}});
}

}  // namespace

template <class T>
bool TypedKey::Take(std::string_view& rest, size_t size) {
  const Result<std::tuple<T>> field = DecodeKey<T>(rest.substr(0, size));
  if (!field.ok()) return false;
  fields_.emplace_back(std::get<0>(*field));
  rest.remove_prefix(size);
  return true;
}

// docs/keys.md has the tags, and the two bytes that end a string.
std::optional<TypedKey> TypedKey::Decode(std::string_view key) {
  constexpr std::string_view kStringEnd("\0\1", 2);
  TypedKey typed;
  for (bool taken = !key.empty(); taken;) {
    if (key.empty()) return typed;
    if (key[0] == 2) {
      taken = typed.Take<int64_t>(key, kEncodedNumberSize);
    } else if (key[0] == 3) {
      taken = typed.Take<uint64_t>(key, kEncodedNumberSize);
    } else if (key[0] == 4) {
      taken = typed.Take<double>(key, kEncodedNumberSize);
    } else {
      const size_t end = key.find(kStringEnd);
      taken =
          end != std::string_view::npos && typed.Take<std::string>(key, end + kStringEnd.size());
    }
  }
  return std::nullopt;
}

std::string TypedKey::ToString() const {
  std::string text;
  for (const auto& field : fields_) {
    text += text.empty() ? "(" : ", ";
    text += std::visit([](const auto& value) { return FieldToString(value); }, field);
  }
  return text + ')';
}

Json TypedKey::ToJson() const {
  Json list = Json::Array();
  for (const auto& field : fields_)
    list.Append(std::visit([](const auto& value) { return FieldToJson(value); }, field));
  return list;
}

}  // namespace tamis::tools
