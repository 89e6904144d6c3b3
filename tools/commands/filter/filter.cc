#include <memory>

#include "tools/commands/commands.h"
#include "tools/commands/filter/filter_commands.h"

namespace tamis::tools {
namespace {

class FilterCommand final : public Command {
 public:
  FilterCommand() : Command("filter", "Work with a Bloom filter in a file or in Redis") {
    for (const auto make : {NewFilterBuild, NewFilterAdd, NewFilterCheck, NewFilterInfo,
                            NewFilterMerge, NewFilterPush, NewFilterPull}) {
      syntax_.subcommands.push_back(make());
    }
    syntax_.details =
        "A filter may say \"maybe\" of a key that it lacks, and never says \"no\" of one\n"
        "that it has. A URL is redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], and then\n"
        "optionally ?key=NAME&timeout_ms=N&connect_timeout_ms=N&trust_restarts=1.\n"
        "TAMIS_REDIS_PASSWORD gives a password that other users cannot see with ps.";
    syntax_.examples = {
        {"Make a filter of a list", "tamis filter build names.bf names.txt"},
        {"Print the keys that it certainly lacks", "tamis filter check names.bf new.txt --absent"}};
  }
};

}  // namespace

std::unique_ptr<Command> NewFilter() { return std::make_unique<FilterCommand>(); }

}  // namespace tamis::tools
