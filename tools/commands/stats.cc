#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "tools/commands/commands.h"
#include "tools/option_names.h"

namespace tamis::tools {
namespace {

// The other metrics count from the open, so this process has nothing to show for them.
constexpr std::array kStateMetrics = {Metric::kRuns,        Metric::kFiles,
                                      Metric::kFileBytes,   Metric::kFileRows,
                                      Metric::kFilterBytes, Metric::kMemstoreBytes};

void PrintFamily(const Family& family, Output& out) {
  const auto print = [&out](std::string_view name, const auto& value) {
    out.Print("  {:<16} {}\n", name, value);
  };
  out.Print("family {}\n", Escape(family.name()));

  const Statistics statistics = family.GetStatistics();
  for (const Metric metric : kStateMetrics) print(MetricName(metric), statistics[metric]);

  const FamilyOptions options = family.options();
  print("memstore_size", options.memstore_size);
  print("block_size", options.block_size);
  print("file_size", options.file_size);
  print("compression", NameOf(options.compression, kCompressionNames));
  print("filter", NameOf(options.filter, kFilterNames));
  print("bits_per_key", options.bits_per_key);
  print("auto_compaction", NameOf(options.auto_compaction, kSwitchNames));
}

}  // namespace

Exit Stats(const Target& target, Output& out) {
  const auto [db, family] = Open(target);
  if (target.family) {
    PrintFamily(family, out);
  } else {
    for (const std::string& name : Unwrap(db.ListFamilies())) {
      PrintFamily(Unwrap(db.FindFamily(name)), out);
    }
  }
  Check(db.Close());
  return Exit::kSuccess;
}

}  // namespace tamis::tools
