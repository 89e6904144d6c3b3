#include "tools/common/json.h"

#include <nlohmann/json.hpp>

namespace tamis::tools {

using nlohmann::ordered_json;

Json Json::Object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json object;
  *object.value_ = ordered_json::object();
  for (const auto& [name, value] : members) object.Set(name, value);
  return object;
}

Json Json::Array() {
  Json array;
  *array.value_ = ordered_json::array();
  return array;
}

Json::Json() : value_(std::make_unique<ordered_json>()) {}
Json::Json(bool value) : value_(std::make_unique<ordered_json>(value)) {}
Json::Json(int64_t value) : value_(std::make_unique<ordered_json>(value)) {}
Json::Json(uint64_t value) : value_(std::make_unique<ordered_json>(value)) {}
Json::Json(double value) : value_(std::make_unique<ordered_json>(value)) {}
Json::Json(std::string_view text) : value_(std::make_unique<ordered_json>(text)) {}
Json::Json(const Json& other) : value_(std::make_unique<ordered_json>(*other.value_)) {}
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  value_ = std::move(other.value_);
  return *this;
}

void Json::Set(std::string_view name, Json value) {
  (*value_)[std::string(name)] = std::move(*value.value_);
}

void Json::Append(Json value) { value_->push_back(std::move(*value.value_)); }

std::string Json::ToString(bool ascii_only) const {
  return value_->dump(-1, ' ', ascii_only, ordered_json::error_handler_t::replace);
}

}  // namespace tamis::tools
