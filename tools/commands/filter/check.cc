#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/commands/filter/filter_commands.h"
#include "tools/commands/filter/key_source.h"
#include "tools/commands/filter/place.h"
#include "tools/flags.h"

namespace tamis::tools {
namespace {

class FilterCheckCommand final : public Command {
 public:
  FilterCheckCommand() : Command("check", "Print the keys that a filter may have") {
    syntax_.Argument("FILTER", place_, "Its file, or a redis:// URL").IsPath();
    syntax_.Switch("--absent", absent_, "Print those that it certainly lacks instead");
    syntax_.Switch("--summary", summary_, "Print only counts");
    source_.AddTo(syntax_);
    AddJsonAndNullFlags(syntax_, json_, null_);
    syntax_.details =
        "Keys are printed in the order given. As with grep, the exit status is 1 if no\n"
        "key was selected. A filter that is lost or damaged is an error, with status 2.";
    syntax_.examples = {{"Ask for one key", "echo ada | tamis filter check names.bf -"},
                        {"Count the answers of a shared filter",
                         "tamis filter check 'redis://localhost?key=names' new.txt --summary"}};
  }

  Exit Run(Output& out) override {
    if (source_.input().dry_run) return source_.Preview(json_, out);
    const auto filter = OpenedFilter::Open(place_, OpenedFilter::Use::kRead);
    uint64_t asked = 0;
    uint64_t maybe = 0;
    source_.ForEachBatch([&](std::span<const std::string> keys, std::span<const BloomKey> hashes) {
      std::vector<bool> answers = filter->MayContain(hashes);
      if (filter->lowercase()) AskInLowerCase(*filter, keys, answers);
      asked += keys.size();
      for (size_t i = 0; i < keys.size(); ++i) {
        if (answers[i]) ++maybe;
        if (!summary_ && answers[i] != absent_) PrintKey(keys[i], out);
      }
      out.Flush();
      return !out.reader_left();
    });
    if (summary_ && json_) {
      out.WriteJson(Json::Object({{"keys", asked}, {"maybe", maybe}, {"absent", asked - maybe}}));
    } else if (summary_) {
      out.Print("{}: {} may be present, {} absent\n", Count(asked, "key"), maybe, asked - maybe);
    }
    return (absent_ ? asked - maybe : maybe) > 0 ? Exit::kSuccess : Exit::kNotFound;
  }

 private:
  // Keys are asked as they are too, since a program may have added them so, and "no" must be
  // certain.
  static void AskInLowerCase(const OpenedFilter& filter, std::span<const std::string> keys,
                             std::vector<bool>& answers) {
    std::vector<BloomKey> hashes;
    hashes.reserve(keys.size());
    for (const std::string& key : keys) hashes.emplace_back(ToLower(key));
    const std::vector<bool> lowered = filter.MayContain(hashes);
    for (size_t i = 0; i < keys.size(); ++i) answers[i] = answers[i] || lowered[i];
  }

  void PrintKey(std::string_view key, Output& out) const {
    const Notation notation{
        .hex = source_.input().hex, .escaped = source_.input().escaped, .null = null_};
    if (!json_) {
      notation.Write(key, out);
      notation.EndField('\n', out);
      return;
    }
    Json json = Json::Object();
    notation.Set(json, "key", key);
    json.Set("maybe", !absent_);
    out.WriteJson(json);
  }

  std::string place_;
  KeySource source_;
  bool absent_ = false;
  bool summary_ = false;
  bool json_ = false;
  bool null_ = false;
};

}  // namespace

std::unique_ptr<Command> NewFilterCheck() { return std::make_unique<FilterCheckCommand>(); }

}  // namespace tamis::tools
