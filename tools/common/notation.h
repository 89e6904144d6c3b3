#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "tamis/key_range.h"
#include "tools/common/json.h"
#include "tools/common/output.h"

namespace tamis::tools {

// A JSON member whose name ends so holds in hex what its plain name could not hold as text.
inline constexpr std::string_view kHexSuffix = "_hex";

// How keys and values are written in arguments and in output: as they are, in hex, or escaped.
struct Notation {
  bool hex = false;
  bool escaped = false;
  bool null = false;  // whether a NUL ends each field of the output

  // The bytes that an argument stands for. Throws a Failure if it is not in this notation.
  std::string Parse(std::string_view argument) const;
  // As data, which is escaped only for a terminal or on request.
  void Write(std::string_view bytes, Output& out) const;
  // Writes `separator`, or under `null` a NUL.
  void EndField(char separator, Output& out) const;
  // For a line of a report, so always escaped.
  std::string Show(std::string_view bytes) const;
  // As Show, but of at most 32 bytes, with "..." for the rest. They are chosen to reach past the
  // first `shared` bytes, which do not tell this key from its neighbours.
  std::string ShowBriefly(std::string_view bytes, size_t shared = 0) const;
  // Briefly: "a .. z" if z is the last key, "a .. before z", or "a .." if it has no end.
  std::string ShowRange(const KeyRange& range) const;
  // Sets the member `name`; or, for bytes that JSON cannot hold as text, `name` and kHexSuffix.
  void Set(Json& object, std::string_view name, std::string_view bytes) const;
  // Sets "from" and, unless the range has no end, "to", which is excluded.
  void SetRange(Json& object, const KeyRange& range) const;
};

// Sets "ttl_ms", if there is a TTL.
void SetTtl(Json& object, std::optional<std::chrono::milliseconds> ttl);

}  // namespace tamis::tools
