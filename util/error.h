// Making and passing on a Status.
#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "tamis/status.h"

#define TAMIS_RETURN_IF_ERROR(expression)                                               \
  do {                                                                                  \
    if (::tamis::Status tamis_status = (expression); !tamis_status.ok()) [[unlikely]] { \
      return tamis_status;                                                              \
    }                                                                                   \
  } while (false)

// `target` is a declaration or an lvalue, and `expression` gives a Result.
#define TAMIS_ASSIGN_OR_RETURN(target, expression) \
  TAMIS_ASSIGN_VIA(TAMIS_JOIN(tamis_result_, __LINE__), target, expression)
#define TAMIS_JOIN(a, b) TAMIS_JOIN_EXPANDED(a, b)
#define TAMIS_JOIN_EXPANDED(a, b) a##b
// NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot stand in parentheses.
#define TAMIS_ASSIGN_VIA(result, target, expression) \
  auto result = (expression);                        \
  if (!result.ok()) [[unlikely]] {                   \
    return result.status();                          \
  }                                                  \
  target = std::move(result).value()
// NOLINTEND(bugprone-macro-parentheses)

namespace tamis::internal {

inline void AppendText(std::string& text, std::string_view part) { text += part; }
void AppendText(std::string& text, double number);
void AppendText(std::string& text, std::integral auto number) { text += std::to_string(number); }
void AppendText(std::string& text, const std::same_as<std::filesystem::path> auto& path) {
  text += path.native();
}

// Returns a user's text in double quotes, with control bytes, quotes and backslashes as \xNN, so
// that it cannot forge a line of a log.
std::string Quoted(std::string_view text);
// Does the same, but gives only the start of a long key.
std::string QuotedKey(std::string_view key);

// Joins strings, numbers and paths.
template <class... Parts>
std::string Concat(const Parts&... parts) {
  std::string text;
  (AppendText(text, parts), ...);
  return text;
}

template <class... Parts>
[[gnu::cold]] Status Error(StatusCode code, const Parts&... parts) {
  return {code, Concat(parts...)};
}

template <class... Parts>
Status InvalidArgument(const Parts&... parts) {
  return Error(StatusCode::kInvalidArgument, parts...);
}

[[gnu::cold]] Status Corruption(const std::filesystem::path& file, uint64_t offset,
                                std::string_view what);
[[gnu::cold]] Status Closed();
[[gnu::cold]] Status Cancelled();
[[gnu::cold]] Status UnsupportedFormat(const std::filesystem::path& file, std::string_view what);

// For a file that the manifest lists, "not found" means that the database is damaged.
[[gnu::cold]] Status MissingIsCorruption(const Status& status);

}  // namespace tamis::internal
