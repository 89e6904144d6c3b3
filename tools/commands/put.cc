#include "tools/commands/commands.h"

namespace tamis::tools {

Exit Put(const Target& target, std::string_view key, std::string_view value) {
  const auto [db, family] = Open(target);
  Check(family.Put(key, value));
  Check(db.Close());
  return Exit::kSuccess;
}

}  // namespace tamis::tools
