#include <memory>
#include <string>

#include "tools/commands/commands.h"
#include "tools/common/progress_bar.h"
#include "tools/flags.h"

namespace tamis::tools {
namespace {

std::string DescribeFiles(const Statistics& statistics) {
  return fmt::format("{} in {}, {}, {}", Count(statistics[Metric::kFiles], "file"),
                     Count(statistics[Metric::kRuns], "run"),
                     Count(statistics[Metric::kFileRows], "row"),
                     Count(statistics[Metric::kFileBytes], "byte"));
}

Json FilesToJson(const Statistics& statistics) {
  Json json = Json::Object();
  for (const Metric metric :
       {Metric::kFiles, Metric::kRuns, Metric::kFileRows, Metric::kFileBytes}) {
    json.Set(MetricName(metric), statistics[metric]);
  }
  return json;
}

class CompactCommand final : public Command {
 public:
  CompactCommand() : Command("compact", "Rewrite a family as one run") {
    AddTarget(syntax_, target_);
    AddMemoryFlag(syntax_, target_);
    AddJsonFlag(syntax_, json_);
    syntax_.details =
        "Old versions, deletes and expired rows are dropped. Ctrl-C stops it, and puts\n"
        "the options back; what was rewritten by then stays so.";
    AddOptionFlags(syntax_, target_.changes);
    syntax_.examples = {{"Rewrite with more exact filters",
                         "tamis compact names --filter ribbon --bits-per-key 16"}};
  }

  Exit Run(Output& out) override {
    const StopOnInterrupt stop;
    WritableTarget target(target_);
    const Family& family = target.family();
    // Flushed first, so that both lines count the same writes.
    Check(family.Flush());
    const Statistics before = family.GetStatistics();
    CheckStoppable(family.Compact({}, ProgressBar().Callback("compacting"), stop.token()));
    const Statistics after = family.GetStatistics();
    target.Commit();
    if (json_) {
      out.WriteJson(Json::Object({{"before", FilesToJson(before)}, {"after", FilesToJson(after)}}));
    } else {
      out.Print("before: {}\nafter:  {}\n", DescribeFiles(before), DescribeFiles(after));
    }
    return Exit::kSuccess;
  }

 private:
  Target target_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> NewCompact() { return std::make_unique<CompactCommand>(); }

}  // namespace tamis::tools
