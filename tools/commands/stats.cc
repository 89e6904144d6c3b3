#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "tools/commands/commands.h"
#include "tools/flags.h"
#include "tools/inspect/survey.h"
#include "tools/inspect/writer.h"
#include "tools/option_names.h"

namespace tamis::tools {
namespace {

void AddStateFigures(const Survey& survey, const Notation& notation, Figures& figures) {
  const FileInfo& total = survey.total;
  figures.Add("runs", survey.runs.size());
  figures.Add("files", survey.files);
  figures.AddBytes("file_bytes", total.bytes);
  figures.Add("file_rows", total.rows);
  figures.Add("deletes", total.deletes);
  figures.Add("range_deletes", total.range_deletes);
  figures.Add("expiring_rows", total.expiring_rows);
  figures.AddBytes("memstore_bytes", survey.memstore_bytes);
  figures.AddBytes("filter_bytes", total.filter_bytes);
  if (total.rows > 0) {
    figures.AddNumber("filter_bits_per_key", BitsPerKeyOf(total));
    figures.AddRate("predicted_false_positive_rate", total.predicted_false_positive_rate);
    figures.AddNumber("compression_ratio", CompressionRatioOf(total));
    figures.AddText("smallest_key", total.smallest_key, notation);
    figures.AddText("largest_key", total.largest_key, notation);
  }
  AddReadFigures(survey, figures);
}

Figures OptionFigures(const FamilyOptions& options) {
  Figures figures;
  figures.AddBytes("memstore_size", options.memstore_size);
  figures.AddBytes("block_size", options.block_size);
  figures.AddBytes("file_size", options.file_size);
  figures.AddText("compression", NameOf(options.compression, kCompressionNames));
  figures.AddText("filter", NameOf(options.filter, kFilterNames));
  figures.AddNumber("bits_per_key", options.bits_per_key);
  figures.Add("prefix_length", options.prefix_length);
  figures.AddText("auto_compaction", NameOf(options.auto_compaction, kSwitchNames));
  return figures;
}

Grid RunsOf(const Survey& survey) {
  Grid grid({{"run"},
             {"files"},
             {"size"},
             {"keys"},
             {"covers"},
             Grid::Left("filter"),
             {"filter size"},
             {"bits a key"},
             {"false positives"}});
  for (const SurveyedRun& run : survey.runs) {
    const FileInfo& total = run.total;
    grid.Add({std::to_string(grid.rows().size()), std::to_string(run.files.size()),
              DescribeSize(total.bytes), std::to_string(total.keys), Percent(run.coverage),
              std::string(FilterOf(total)), DescribeSize(total.filter_bytes),
              fmt::format("{:.2f}", BitsPerKeyOf(total)),
              total.pages > 0 ? Percent(total.predicted_false_positive_rate) : "-"});
  }
  return grid;
}

void PrintFamily(const Survey& survey, const Notation& notation, Output& out) {
  out.Print("family {}\n", Escape(survey.name));
  Figures figures;
  AddStateFigures(survey, notation, figures);
  figures.Print(out);
  out.Write("\n");
  OptionFigures(survey.options).Print(out);
  out.Write("\n");
  RunsOf(survey).Print(out, "  ");
  if (!survey.runs.empty()) out.Write("\n");
}

Json FamilyToJson(const Survey& survey, const Notation& notation) {
  Figures figures;
  figures.AddText("name", survey.name);
  AddStateFigures(survey, notation, figures);
  Json runs = Json::Array();
  for (const SurveyedRun& run : survey.runs) {
    Figures sums;
    sums.Add("files", run.files.size());
    sums.AddRate("coverage", run.coverage);
    AddFileFigures(run.total, sums);
    runs.Append(sums.json());
  }
  Json json = figures.json();
  json.Set("options", OptionFigures(survey.options).json());
  json.Set("by_run", std::move(runs));
  return json;
}

class StatsCommand final : public Command {
 public:
  StatsCommand()
      : Command("stats", "Show each family's size and options, and the writer's status") {
    AddTarget(syntax_, target_);
    AddHexFlag(syntax_, notation_);
    AddJsonFlag(syntax_, json_);
    syntax_.details =
        "Counters, stalls and background errors come from the writer's status file. It is\n"
        "renewed every five seconds if anything has changed, and its age is shown.";
    syntax_.examples = {
        {"See every family", "tamis stats names"},
        {"Watch for background errors", "tamis stats names --json | jq -r .writer.health"}};
  }

  Exit Run(Output& out) override {
    const Db db = OpenToRead(target_).db;
    Json families = Json::Array();
    for (const Family& family : FamiliesOf(db, target_.family)) {
      const Survey survey = SurveyFamily(family);
      json_ ? families.Append(FamilyToJson(survey, notation_))
            : PrintFamily(survey, notation_, out);
    }
    const uint64_t budget = db.GetStatistics()[Metric::kBudgetForFilters];
    Check(db.Close());
    const WriterView writer = WriterView::OfDatabase(target_.path);
    if (json_) {
      out.WriteJson(Json::Object(
          {{"families", families}, {"budget_for_filters", budget}, {"writer", writer.ToJson()}}));
    } else {
      out.Print("A memory_budget of {} bytes keeps all filters of the database resident.\n\n",
                budget);
      writer.Print(out);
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
