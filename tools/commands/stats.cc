#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/commands/commands.h"
#include "tools/flags.h"
#include "tools/option_names.h"

namespace tamis::tools {
namespace {

// The other metrics count from the open, so this process has nothing to show for them.
constexpr std::array kStateMetrics = {Metric::kRuns,        Metric::kFiles,
                                      Metric::kFileBytes,   Metric::kFileRows,
                                      Metric::kFilterBytes, Metric::kMemstoreBytes};

struct FamilyReport {
  std::string name;
  Statistics statistics;
  FamilyOptions options;
  std::vector<FileInfo> files;
};

std::string_view FilterOf(const FileInfo& file) {
  if (file.filter_chunks == 0) return NameOf(FilterKind::kNone, kFilterNames);
  if (file.ribbon_chunks == 0) return NameOf(FilterKind::kBloom, kFilterNames);
  if (file.ribbon_chunks < file.filter_chunks) return "mixed";
  return NameOf(FilterKind::kRibbon, kFilterNames);
}

double BitsPerKeyOf(const FileInfo& file) {
  if (file.keys == 0) return 0;
  return 8 * static_cast<double>(file.filter_bytes) / static_cast<double>(file.keys);
}

double PredictedRateOf(const FileInfo& file, const Statistics& statistics) {
  const auto found = std::ranges::find(statistics.files(), file.name, &FileStatistics::file);
  return found == statistics.files().end() ? 1 : found->predicted_false_positive_rate;
}

// Calls `add` with the name and the value of each figure and option.
void ForEachFigure(const FamilyReport& family, const auto& add) {
  for (const Metric metric : kStateMetrics) add(MetricName(metric), family.statistics[metric]);
  add("memstore_size", family.options.memstore_size);
  add("block_size", family.options.block_size);
  add("file_size", family.options.file_size);
  add("compression", NameOf(family.options.compression, kCompressionNames));
  add("filter", NameOf(family.options.filter, kFilterNames));
  add("bits_per_key", family.options.bits_per_key);
  add("prefix_length", family.options.prefix_length);
  add("auto_compaction", NameOf(family.options.auto_compaction, kSwitchNames));
}

// The smallest and the largest key that a table has a row for.
std::optional<std::pair<std::string_view, std::string_view>> KeySpanOf(const FamilyReport& family) {
  std::optional<std::pair<std::string_view, std::string_view>> span;
  for (const FileInfo& file : family.files) {
    if (file.rows == 0) continue;
    if (!span) span.emplace(file.smallest_key, file.largest_key);
    span->first = std::min<std::string_view>(span->first, file.smallest_key);
    span->second = std::max<std::string_view>(span->second, file.largest_key);
  }
  return span;
}

void PrintFamily(const FamilyReport& family, const Notation& notation, Output& out) {
  const auto print = [&out](std::string_view name, const auto& value) {
    out.Print("  {:<16} {}\n", name, value);
  };
  out.Print("family {}\n", Escape(family.name));
  ForEachFigure(family, print);
  if (const auto span = KeySpanOf(family)) {
    print("smallest_key", notation.Show(span->first));
    print("largest_key", notation.Show(span->second));
  }
  if (family.files.empty()) return;

  const auto print_row = [&out](const auto&... cells) {
    out.Print("  {:<10}  {:>3}  {:>10}  {:<6}  {:>10}  {:>25}\n", cells...);
  };
  out.Write("\n");
  print_row("file", "run", "keys", "filter", "bits a key", "predicted false positives");
  for (const FileInfo& file : family.files) {
    print_row(file.name, file.run, file.keys, FilterOf(file),
              fmt::format("{:.2f}", BitsPerKeyOf(file)),
              fmt::format("{:.3g}%", 100 * PredictedRateOf(file, family.statistics)));
  }
}

Json FamilyToJson(const FamilyReport& family, const Notation& notation) {
  Json json = Json::Object({{"name", family.name}});
  ForEachFigure(family,
                [&json](std::string_view name, const auto& value) { json.Set(name, value); });
  if (const auto span = KeySpanOf(family)) {
    notation.Set(json, "smallest_key", span->first);
    notation.Set(json, "largest_key", span->second);
  }
  Json tables = Json::Array();
  for (const FileInfo& file : family.files) {
    tables.Append(Json::Object(
        {{"file", file.name},
         {"run", file.run},
         {"keys", file.keys},
         {"filter", FilterOf(file)},
         {"bits_per_key", BitsPerKeyOf(file)},
         {"predicted_false_positive_rate", PredictedRateOf(file, family.statistics)}}));
  }
  json.Set("tables", std::move(tables));
  return json;
}

class StatsCommand final : public Command {
 public:
  StatsCommand() : Command("stats", "Show the size and options of each family") {
    AddTarget(syntax_, target_);
    AddHexFlag(syntax_, notation_);
    AddJsonFlag(syntax_, json_);
    syntax_.examples = {{"See every family", "tamis stats names"}};
  }

  Exit Run(Output& out) override {
    const Db db = OpenToRead(target_).db;
    Json families = Json::Array();
    for (const std::string& name :
         target_.family ? std::vector{*target_.family} : Unwrap(db.ListFamilies())) {
      const Family family = Unwrap(db.FindFamily(name));
      const FamilyReport report{name, family.GetStatistics(), family.options(),
                                Unwrap(family.ListFiles())};
      json_ ? families.Append(FamilyToJson(report, notation_))
            : PrintFamily(report, notation_, out);
    }
    const uint64_t budget = db.GetStatistics()[Metric::kBudgetForFilters];
    Check(db.Close());
    if (json_) {
      out.WriteJson(Json::Object({{"families", families}, {"budget_for_filters", budget}}));
    } else {
      out.Print("\nA memory_budget of {} bytes keeps all filters of the database resident.\n",
                budget);
    }
    return Exit::kSuccess;
  }

 private:
  Target target_;
  Notation notation_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> NewStats() { return std::make_unique<StatsCommand>(); }

}  // namespace tamis::tools
