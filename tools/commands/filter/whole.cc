// The subcommands that take a filter as a whole, and read no keys.
#include <memory>
#include <string>

#include "tools/commands/filter/description.h"
#include "tools/commands/filter/filter_commands.h"
#include "tools/commands/filter/place.h"
#include "tools/flags.h"

namespace tamis::tools {
namespace {

// Each ends by describing the filter.
class WholeFilterCommand : public Command {
 public:
  Exit Run(Output& out) final {
    DescribeFilter(Apply(), json_, out);
    return Exit::kSuccess;
  }

 protected:
  WholeFilterCommand(const std::string& name, const std::string& summary) : Command(name, summary) {
    AddJsonFlag(syntax_, json_);
  }

 private:
  virtual BloomFilter Apply() const = 0;

  bool json_ = false;
};

class FilterInfoCommand final : public WholeFilterCommand {
 public:
  FilterInfoCommand() : WholeFilterCommand("info", "Show how full a filter is, and its rate") {
    syntax_.Argument("FILTER", place_, "Its file, or a redis:// URL").IsPath();
    syntax_.examples = {{"See whether it needs to be built again",
                         "tamis filter info names.bf --json | jq .overfull"}};
  }

 private:
  BloomFilter Apply() const override { return ReadFilter(place_); }

  std::string place_;
};

class FilterMergeCommand final : public WholeFilterCommand {
 public:
  FilterMergeCommand() : WholeFilterCommand("merge", "Add the keys of one filter to another") {
    syntax_.Argument("FILTER", path_, "The file that becomes the union").IsPath();
    syntax_.Argument("OTHER", other_, "A file, or a redis:// URL").IsPath();
    syntax_.details = "Build both with the same --keys and --rate, and without --grow.";
    syntax_.examples = {{"Join two days", "tamis filter merge monday.bf tuesday.bf"}};
  }

 private:
  BloomFilter Apply() const override {
    const LockedFilterFile file(path_);
    BloomFilter filter = file.Load();
    const BloomFilter other = ReadFilter(other_);
    const bool mixed = filter.lowercase() != other.lowercase();
    Check(filter.Merge(other));
    if (mixed)
      Warn("only one of the filters was built with --lowercase, so the union does not remember it");
    file.Save(filter);
    return filter;
  }

  std::string path_;
  std::string other_;
};

class FilterPushCommand final : public WholeFilterCommand {
 public:
  FilterPushCommand() : WholeFilterCommand("push", "Copy a filter to Redis") {
    syntax_.Argument("FILTER", place_, "Its file, or a redis:// URL").IsPath();
    syntax_.Argument("URL", url_, "Where to put it");
    syntax_.Switch("--replace", replace_, "Replace a filter that is there; its keys are lost");
    syntax_.examples = {
        {"Share a filter", "tamis filter push names.bf 'redis://localhost?key=names'"}};
  }

 private:
  BloomFilter Apply() const override {
    BloomFilter filter = ReadFilter(place_);
    PushFilter(filter, url_, replace_);
    if (filter.lowercase())
      Warn("Redis does not remember --lowercase; give it to each add and check there");
    return filter;
  }

  std::string place_;
  std::string url_;
  bool replace_ = false;
};

class FilterPullCommand final : public WholeFilterCommand {
 public:
  FilterPullCommand() : WholeFilterCommand("pull", "Copy a filter from Redis to a file") {
    syntax_.Argument("URL", url_, "Where it is");
    syntax_.Argument("FILTER", path_, "The file to write").IsPath();
    syntax_.examples = {
        {"Keep a copy", "tamis filter pull 'redis://localhost?key=names' names.bf"}};
  }

 private:
  BloomFilter Apply() const override {
    const LockedFilterFile file(path_);
    file.CheckReplaceable();
    BloomFilter filter = PullFilter(url_);
    file.Save(filter);
    return filter;
  }

  std::string url_;
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> NewFilterInfo() { return std::make_unique<FilterInfoCommand>(); }
std::unique_ptr<Command> NewFilterMerge() { return std::make_unique<FilterMergeCommand>(); }
std::unique_ptr<Command> NewFilterPull() { return std::make_unique<FilterPullCommand>(); }
std::unique_ptr<Command> NewFilterPush() { return std::make_unique<FilterPushCommand>(); }

}  // namespace tamis::tools
