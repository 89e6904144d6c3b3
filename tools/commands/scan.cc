#include "tools/commands/commands.h"

namespace tamis::tools {

Exit Scan(const Target& target, Output& out) {
  const auto [db, family] = Open(target);
  Iterator it = family.NewIterator({}, {.fill_cache = false});
  for (; it.Valid() && !out.reader_left(); it.Next()) {
    out.WriteData(it.key());
    out.Write("\t");
    out.WriteData(it.value());
    out.Write("\n");
  }
  Check(it.status());
  Check(db.Close());
  return Exit::kSuccess;
}

}  // namespace tamis::tools
