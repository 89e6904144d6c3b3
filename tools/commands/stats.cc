#include <array>
#include <map>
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

std::string_view FilterOf(const FileInfo& file) {
  if (file.filter_chunks == 0) return NameOf(FilterKind::kNone, kFilterNames);
  if (file.ribbon_chunks == 0) return NameOf(FilterKind::kBloom, kFilterNames);
  if (file.ribbon_chunks < file.filter_chunks) return "mixed";
  return NameOf(FilterKind::kRibbon, kFilterNames);
}

void PrintFiles(const std::vector<FileInfo>& files, const Statistics& statistics, Output& out) {
  if (files.empty()) return;
  std::map<std::string_view, double> rates;
  for (const FileStatistics& file : statistics.files()) {
    rates[file.file] = file.predicted_false_positive_rate;
  }
  const auto print = [&out](const auto&... cells) {
    out.Print("  {:<10}  {:>3}  {:>10}  {:<6}  {:>10}  {:>25}\n", cells...);
  };
  out.Write("\n");
  print("file", "run", "keys", "filter", "bits a key", "predicted false positives");
  for (const FileInfo& file : files) {
    // There is none for a file that a compaction made between the two reports.
    const auto rate = rates.find(file.name);
    const double bits = 8 * static_cast<double>(file.filter_bytes) / static_cast<double>(file.keys);
    print(file.name, file.run, file.keys, FilterOf(file), fmt::format("{:.2f}", bits),
          rate == rates.end() ? "-" : fmt::format("{:.3g}%", 100 * rate->second));
  }
}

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
  print("prefix_length", options.prefix_length);
  print("auto_compaction", NameOf(options.auto_compaction, kSwitchNames));
  PrintFiles(Unwrap(family.ListFiles()), statistics, out);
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
  out.Print("\nA memory_budget of {} bytes keeps all filters of the database resident.\n",
            db.GetStatistics()[Metric::kBudgetForFilters]);
  Check(db.Close());
  return Exit::kSuccess;
}

}  // namespace tamis::tools
