#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tools/commands/commands.h"

namespace tamis::tools {
namespace {

enum class Shell : uint8_t { kBash, kZsh };
constexpr auto kShellNames =
    std::to_array<Named<Shell>>({{"bash", Shell::kBash}, {"zsh", Shell::kZsh}});

// Completing nothing leaves it to the shell's default, which is the names of files.
constexpr std::string_view kBashBeginning = R"bash(_tamis() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local command=tamis word words flags
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $current == = ]] && current=
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$command $word" in
)bash";
constexpr std::string_view kBashEnd = R"bash(  esac
  [[ $current == -* ]] && words=$flags
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _tamis tamis
)bash";

std::string JoinChoices(const Parameter& parameter) {
  std::string words;
  for (const std::string& choice : parameter.choices) words += choice + " ";
  return words;
}

void PrintBashCase(const std::string& command, const Syntax& syntax, Output& out) {
  std::string words;
  std::string flags;
  std::string values;
  for (const auto& below : syntax.subcommands) words += below->syntax().name + " ";
  for (const Parameter& parameter : syntax.parameters) {
    if (parameter.positional()) {
      words += JoinChoices(parameter);
      continue;
    }
    for (const std::string& name : parameter.names()) {
      flags += name + " ";
      if (parameter.choices.empty()) continue;
      values +=
          fmt::format("      [[ $previous == {} ]] && words='{}'\n", name, JoinChoices(parameter));
    }
  }
  out.Print("    '{}')\n      words='{}' flags='{}--help'\n{}      ;;\n", command, words, flags,
            values);
}

void PrintBash(const Syntax& root, Output& out) {
  out.Write(kBashBeginning);
  ForEachCommand(root, [&](const std::string& command, const Syntax& syntax) {
    if (&syntax != &root) out.Print("      '{0}') command='{0}' ;;\n", command);
  });
  out.Write("    esac\n  done\n  case $command in\n");
  ForEachCommand(root, [&](const std::string& command, const Syntax& syntax) {
    PrintBashCase(command, syntax, out);
  });
  out.Write(kBashEnd);
}

// For a description inside single quotes.
std::string ZshText(std::string_view text) {
  std::string quoted;
  for (const char character : text) {
    if (std::string_view("[]:\\$`").find(character) != std::string_view::npos) quoted += '\\';
    quoted += character == '\'' ? std::string("'\\''") : std::string(1, character);
  }
  return quoted;
}

std::string ZshFunction(std::string_view command) {
  std::string name = "_";
  for (const char character : command) name += character == ' ' ? '_' : character;
  return name;
}

void PrintZshParameter(const Parameter& parameter, Output& out) {
  std::string action = parameter.kind == Parameter::Kind::kPath ? "_files" : " ";
  if (!parameter.choices.empty()) action = "(" + JoinChoices(parameter) + ")";
  const std::string help = ZshText(parameter.help);
  if (parameter.positional()) {
    out.Print(" \\\n    '{}:{}:{}'", parameter.required ? "" : ":", help, action);
    return;
  }
  for (const std::string& name : parameter.names()) {
    if (parameter.kind == Parameter::Kind::kSwitch) {
      out.Print(" \\\n    '{}[{}]'", name, help);
    } else {
      // Only a long flag may be joined to its value by "=".
      out.Print(" \\\n    '{}{}[{}]:{}:{}'", name, name.starts_with("--") ? '=' : '+', help,
                parameter.placeholder, action);
    }
  }
}

void PrintZshFunction(const std::string& command, const Syntax& syntax, Output& out) {
  out.Print("{}() {{\n", ZshFunction(command));
  if (syntax.subcommands.empty()) {
    out.Write("  _arguments -S '--help[Print the help]'");
    for (const Parameter& parameter : syntax.parameters) PrintZshParameter(parameter, out);
    out.Write("\n}\n");
    return;
  }
  out.Write("  local -a subcommands=(\n");
  for (const auto& below : syntax.subcommands) {
    out.Print("    '{}:{}'\n", below->syntax().name, ZshText(below->syntax().summary));
  }
  out.Print(R"zsh(  )
  if ((CURRENT == 2)); then
    _describe subcommand subcommands
  elif (($+functions[{0}_$words[2]])); then
    shift words
    ((CURRENT--))
    {0}_$words[1]
  fi
}}
)zsh",
            ZshFunction(command));
}

void PrintZsh(const Syntax& root, Output& out) {
  out.Write("#compdef tamis\n");
  ForEachCommand(root, [&](const std::string& command, const Syntax& syntax) {
    PrintZshFunction(command, syntax, out);
  });
  // The file is either loaded from fpath as the body of _tamis, or sourced.
  out.Write("if [[ $funcstack[1] == _tamis ]]; then _tamis; else compdef _tamis tamis; fi\n");
}

class CompletionCommand final : public Command {
 public:
  explicit CompletionCommand(const Syntax& root)
      : Command("completion", "Print a completion script for a shell"), root_(root) {
    syntax_.Choice("SHELL", shell_, kShellNames, "The shell");
    syntax_.examples = {{"Complete in this shell", "source <(tamis completion bash)"}};
  }

  Exit Run(Output& out) override {
    (shell_ == Shell::kBash ? PrintBash : PrintZsh)(root_, out);
    return Exit::kSuccess;
  }

 private:
  const Syntax& root_;
  std::optional<Shell> shell_;
};

}  // namespace

std::unique_ptr<Command> NewCompletion(const Syntax& root) {
  return std::make_unique<CompletionCommand>(root);
}

}  // namespace tamis::tools
