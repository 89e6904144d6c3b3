#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <nlohmann/json_fwd.hpp>

namespace tamis::tools {

// A JSON value to print. It keeps nlohmann-json, which is slow to compile, out of the subcommands.
//
//   out.WriteJson(Json::Object({{"rows", 3}, {"family", name}}));
class Json {
 public:
  static Json Object(std::initializer_list<std::pair<std::string_view, Json>> members = {});
  static Json Array();

  Json();  // null
  Json(bool value);
  Json(int64_t value);
  Json(uint64_t value);
  Json(uint32_t value) : Json(uint64_t{value}) {}
  Json(int value) : Json(int64_t{value}) {}
  Json(double value);
  // What is not UTF-8 is printed as U+FFFD, so keys and values go through Notation::Set.
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  // Members keep the order in which they were set.
  void Set(std::string_view name, Json value);
  void Append(Json value);

  // On one line.
  std::string ToString(bool ascii_only = false) const;

 private:
  std::unique_ptr<nlohmann::ordered_json> value_;
};

}  // namespace tamis::tools
