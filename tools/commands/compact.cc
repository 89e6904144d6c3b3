#include <string>

#include <fmt/core.h>

#include "tools/commands/commands.h"

namespace tamis::tools {
namespace {

std::string DescribeFiles(const Family& family) {
  const Statistics statistics = family.GetStatistics();
  return fmt::format("{} in {}, {}, {}", Count(statistics[Metric::kFiles], "file"),
                     Count(statistics[Metric::kRuns], "run"),
                     Count(statistics[Metric::kFileRows], "row"),
                     Count(statistics[Metric::kFileBytes], "byte"));
}

}  // namespace

Exit Compact(const Target& target, Output& out) {
  const auto [db, family] = Open(target);
  // Flushed first, so that both lines count the same writes.
  Check(family.Flush());
  const std::string before = DescribeFiles(family);
  Check(family.Compact());
  const std::string after = DescribeFiles(family);
  Check(db.Close());
  out.Print("before: {}\nafter:  {}\n", before, after);
  return Exit::kSuccess;
}

}  // namespace tamis::tools
