#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tools/commands/commands.h"
#include "tools/common/progress_bar.h"
#include "tools/flags.h"
#include "tools/rows/preview.h"
#include "tools/rows/row_reader.h"

namespace tamis::tools {
namespace {

class CheckCommand final : public Command {
 public:
  CheckCommand() : Command("check", "Print the keys of a list that are present") {
    AddTarget(syntax_, target_);
    syntax_.Switch("--absent", absent_, "Print those that are absent instead");
    syntax_.Switch("--summary", summary_, "Print only counts, and what the filters spared");
    AddInput(syntax_, file_, input_);
    AddMemoryFlag(syntax_, target_);
    AddJsonAndNullFlags(syntax_, json_, null_);
    syntax_.details =
        "Keys are printed in the order given. As with grep, the exit status is 1 if no\n"
        "key was selected.";
    syntax_.examples = {{"Print the keys that are new", "tamis check names names.txt --absent"},
                        {"Check a column of a table", "tamis check names people.csv --key name"}};
    input_.keys_only = true;
  }

  Exit Run(Output& out) override {
    if (input_.dry_run) return PreviewRows(file_, input_, json_, out);
    const auto [db, family] = OpenToRead(target_);
    RowReader reader(file_, input_);
    // Whoever feeds the pipe may be waiting for the answers so far.
    reader.BeforeRead([&out](const Progress&) { out.Flush(); });
    uint64_t keys = 0;
    uint64_t present_keys = 0;
    for (ProgressBar bar; !out.reader_left();) {
      const std::optional<Row> row = reader.Next();
      if (!row) break;
      const bool present = Unwrap(family.Contains(row->key, {.fill_cache = false}));
      ++keys;
      if (present) ++present_keys;
      if (!summary_ && present != absent_) PrintKey(row->key, out);
      if (summary_ || out.to_file()) bar.ShowRow("checked", keys);
    }
    const Statistics statistics = family.GetStatistics();
    Check(db.Close());
    if (summary_) PrintSummary(keys, present_keys, statistics, out);
    return (absent_ ? keys - present_keys : present_keys) > 0 ? Exit::kSuccess : Exit::kNotFound;
  }

 private:
  void PrintKey(std::string_view key, Output& out) const {
    const Notation notation{.hex = input_.hex, .escaped = input_.escaped, .null = null_};
    if (json_) {
      Json json = Json::Object();
      notation.Set(json, "key", key);
      json.Set("found", !absent_);
      out.WriteJson(json);
    } else {
      notation.Write(key, out);
      notation.EndField('\n', out);
    }
  }

  void PrintSummary(uint64_t keys, uint64_t present, const Statistics& statistics,
                    Output& out) const {
    const uint64_t reads = statistics[Metric::kDataReads];
    const uint64_t spared = statistics[Metric::kFilterRejections];
    const uint64_t wrong = statistics[Metric::kFilterFalsePositives];
    std::optional<double> rate;
    if (spared + wrong > 0) rate = static_cast<double>(wrong) / static_cast<double>(spared + wrong);
    if (json_) {
      out.WriteJson(Json::Object({{"keys", keys},
                                  {"present", present},
                                  {"absent", keys - present},
                                  {"data_reads", reads},
                                  {"reads_spared", spared},
                                  {"false_positives", wrong},
                                  {"false_positive_rate", rate}}));
      return;
    }
    out.Print("{}: {} present, {} absent\n", Count(keys, "key"), present, keys - present);
    out.Print("{}, {} spared by filters\n", Count(reads, "data read"), spared);
    if (rate) out.Print("{}, a rate of {}\n", Count(wrong, "false positive"), Percent(*rate));
  }

  Target target_;
  std::string file_;
  InputOptions input_;
  bool absent_ = false;
  bool summary_ = false;
  bool json_ = false;
  bool null_ = false;
};

}  // namespace

std::unique_ptr<Command> NewCheck() { return std::make_unique<CheckCommand>(); }

}  // namespace tamis::tools
