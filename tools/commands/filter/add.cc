#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "tools/commands/filter/description.h"
#include "tools/commands/filter/filter_commands.h"
#include "tools/commands/filter/key_source.h"
#include "tools/commands/filter/place.h"
#include "tools/flags.h"

namespace tamis::tools {
namespace {

class FilterAddCommand final : public Command {
 public:
  FilterAddCommand() : Command("add", "Add keys to a filter") {
    syntax_.Argument("FILTER", place_, "Its file, or a redis:// URL").IsPath();
    source_.AddTo(syntax_);
    AddJsonFlag(syntax_, json_);
    syntax_.details =
        "A file gets all the keys or none, and commands that change it take turns. Redis\n"
        "gets them as they are read.";
    syntax_.examples = {{"Add one key", "echo ada | tamis filter add names.bf -"}};
  }

  Exit Run(Output& out) override {
    if (source_.input().dry_run) return source_.Preview(json_, out);
    const auto filter = OpenedFilter::Open(place_, OpenedFilter::Use::kAdd);
    if (filter->lowercase()) source_.ForceLowercase();
    uint64_t added = 0;
    uint64_t fresh = 0;
    source_.ForEachBatch([&](auto, std::span<const BloomKey> keys) {
      added += keys.size();
      fresh += static_cast<uint64_t>(std::ranges::count(filter->Add(keys), true));
      return true;
    });
    const std::optional<BloomFilterInfo> info = filter->Commit();
    if (json_) {
      out.WriteJson(Json::Object({{"keys", added}, {"new", fresh}}));
    } else {
      out.Print("added {}, {} certainly new\n", Count(added, "key"), fresh);
    }
    if (info) WarnIfOverfull(*info);
    return Exit::kSuccess;
  }

 private:
  std::string place_;
  KeySource source_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> NewFilterAdd() { return std::make_unique<FilterAddCommand>(); }

}  // namespace tamis::tools
