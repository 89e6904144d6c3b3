#include <optional>
#include <string>

#include "tools/commands/commands.h"

namespace tamis::tools {

Exit Get(const Target& target, std::string_view key, Output& out) {
  const auto [db, family] = Open(target);
  const std::optional<std::string> value = Unwrap(family.Get(key));
  Check(db.Close());
  if (!value) return Exit::kNotFound;
  out.WriteData(*value);
  out.Write("\n");
  return Exit::kSuccess;
}

}  // namespace tamis::tools
