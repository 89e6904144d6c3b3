#include "tools/commands/commands.h"

namespace tamis::tools {

Exit Delete(const Target& target, std::string_view key) {
  const auto [db, family] = Open(target);
  Check(family.Delete(key));
  Check(db.Close());
  return Exit::kSuccess;
}

}  // namespace tamis::tools
