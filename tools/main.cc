// The command line of `tamis`. CLI11 is slow to compile, so no other file includes it.
#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include "tools/commands/commands.h"
#include "tools/option_names.h"

namespace tamis::tools {
namespace {

template <class T, size_t N>
void AddChoice(CLI::App& command, const std::string& flag, std::optional<T>& choice,
               const std::array<Named<T>, N>& names, const std::string& help) {
  std::vector<std::string> words;
  words.reserve(N);
  for (const Named<T>& named : names) words.emplace_back(named.name);
  const auto choose = [&choice, names](const std::string& word) {
    choice = std::ranges::find(names, word, &Named<T>::name)->value;
  };
  command.add_option_function<std::string>(flag, choose, help)->check(CLI::IsMember(words));
}

void AddSize(CLI::App& command, const std::string& flag, std::optional<size_t>& size,
             const std::string& help) {
  command.add_option(flag, size, help)
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
      ->type_name("SIZE");
}

void AddOptionFlags(CLI::App& command, OptionChanges& changes) {
  AddChoice(command, "--filter", changes.filter, kFilterNames, "The filter of new files");
  command.add_option("--bits-per-key", changes.bits_per_key, "Filter memory for each key")
      ->check(CLI::Number.description(""));
  AddSize(command, "--prefix-length", changes.prefix_length,
          "Also filter on this many leading bytes; 0 for none");
  AddSize(command, "--block-size", changes.block_size, "Of a data block, such as 4096 or 64KiB");
  AddSize(command, "--file-size", changes.file_size, "At which a table ends");
  AddSize(command, "--memstore-size", changes.memstore_size, "At which a memstore is flushed");
  AddChoice(command, "--compression", changes.compression, kCompressionNames, "Of data pages");
  AddChoice(command, "--auto-compaction", changes.auto_compaction, kSwitchNames,
            "Merge runs in the background");
  command.footer("These options are stored with the family. Those not named stay as they are.");
}

class CommandLine {
 public:
  explicit CommandLine(Output& out) : out_(out) {
    app_.set_version_flag("--version", "tamis " TAMIS_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(
        "Exit status: 0 for success or found, 1 for a key not found, 2 for any error.\n"
        "Put -- before a key or value that begins with a dash.");
    AddWritingCommands();
    AddReadingCommands();
  }

  Exit Run(int argc, const char* const* argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::CallForVersion& version) {
      out_.Print("{}\n", version.what());
      return Exit::kSuccess;
    } catch (const CLI::CallForHelp&) {
      out_.Write(app_.help());
      return Exit::kSuccess;
    } catch (const CLI::ParseError& error) {
      if (app_.get_subcommands().empty()) {
        throw Failure(fmt::format("\"{}\" is not a subcommand (see --help)", argv[1]));
      }
      throw Failure(fmt::format("{} (see --help)", error.what()));
    }
    if (!chosen_) throw Failure("a subcommand is required (see --help)");
    return chosen_();
  }

 private:
  CLI::App& AddCommand(const std::string& name, const std::string& help,
                       std::function<Exit()> run) {
    CLI::App& command = *app_.add_subcommand(name, help);
    command.callback([this, run = std::move(run)] { chosen_ = run; });
    command.add_option("DB", target_.path, "The folder of the database")->required();
    command
        .add_option_function<std::string>(
            "--family", [this](const std::string& family) { target_.family = family; },
            "The column family")
        ->type_name("NAME");
    return command;
  }

  CLI::App& AddKeyCommand(const std::string& name, const std::string& help,
                          std::function<Exit()> run) {
    CLI::App& command = AddCommand(name, help, std::move(run));
    command.add_option("KEY", key_, "The key")->required();
    return command;
  }

  void AddWritingCommands() {
    CLI::App& load = AddCommand("load", "Store a file's rows, creating what is missing", [this] {
      target_.create = true;
      return Load(target_, file_, out_);
    });
    load.add_option("FILE", file_, "A key a line, then optionally a tab and a value; - for stdin")
        ->required();
    AddOptionFlags(load, target_.changes);

    CLI::App& put =
        AddKeyCommand("put", "Store one value", [this] { return Put(target_, key_, value_); });
    put.add_option("VALUE", value_, "The value")->required();
    put.add_flag("--create", target_.create, "Create the database and the family if missing");

    AddKeyCommand("delete", "Remove one key", [this] { return Delete(target_, key_); });

    CLI::App& compact = AddCommand("compact", "Rewrite a family as one run",
                                   [this] { return Compact(target_, out_); });
    AddOptionFlags(compact, target_.changes);
  }

  void AddReadingCommands() {
    AddKeyCommand("get", "Print one value", [this] { return Get(target_, key_, out_); });
    AddCommand("scan", "Print every key and value in order",
               [this] { return Scan(target_, out_); });
    AddKeyCommand("explain", "Show what each memstore and file did in a lookup",
                  [this] { return Explain(target_, key_, out_); });
    AddCommand("stats", "Show the size and options of each family",
               [this] { return Stats(target_, out_); });
  }

  Output& out_;
  CLI::App app_{"Loads, reads and inspects Tamis databases.", "tamis"};
  std::function<Exit()> chosen_;
  Target target_;
  std::string file_;
  std::string key_;
  std::string value_;
};

}  // namespace
}  // namespace tamis::tools

int main(int argc, char** argv) {
  return tamis::tools::RunProgram("tamis", [&](tamis::tools::Output& out) {
    return tamis::tools::CommandLine(out).Run(argc, argv);
  });
}
