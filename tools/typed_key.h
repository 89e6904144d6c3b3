// The fields of a key that tamis::EncodeKey made. Each begins with a tag, so no schema is needed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tools/common/json.h"

namespace tamis::tools {

class TypedKey {
 public:
  // Nullopt unless all of `key` is one or more fields.
  static std::optional<TypedKey> Decode(std::string_view key);

  // As in (7, "inbox", -2.5), with strings escaped.
  std::string ToString() const;
  // An array. What JSON has no value for is an object: {"hex": "0xFF"} or {"float": "inf"}.
  Json ToJson() const;

 private:
  template <class T>
  bool Take(std::string_view& rest, size_t size);

  std::vector<std::variant<int64_t, uint64_t, double, std::string>> fields_;
};

}  // namespace tamis::tools
