#include "tools/commands/commands.h"
#include "tools/common/explanation.h"

namespace tamis::tools {

Exit Explain(const Target& target, std::string_view key, Output& out) {
  const auto [db, family] = Open(target);
  const Explanation explanation = Unwrap(family.Explain(key));
  Check(db.Close());
  PrintExplanation(explanation, out);
  return explanation.value ? Exit::kSuccess : Exit::kNotFound;
}

}  // namespace tamis::tools
