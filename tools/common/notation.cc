#include "tools/common/notation.h"

#include "tools/common/program.h"
#include "tools/common/text.h"

namespace tamis::tools {

std::string Notation::Parse(std::string_view argument) const {
  if (!hex) return std::string(argument);
  std::string bytes;
  if (!FromHex(argument, bytes)) throw Failure(Excerpt(argument) + " is not pairs of hex digits");
  return bytes;
}

void Notation::Write(std::string_view bytes, Output& out) const {
  if (hex) {
    out.Write(ToHex(bytes));
  } else {
    out.WriteData(bytes);
  }
}

std::string Notation::Show(std::string_view bytes) const {
  return hex ? ToHex(bytes) : Escape(bytes);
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

void SetTtl(Json& object, std::optional<std::chrono::milliseconds> ttl) {
  if (ttl) object.Set("ttl_ms", ttl->count());
}

}  // namespace tamis::tools
