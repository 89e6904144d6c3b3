#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tools/commands/commands.h"

namespace tamis::tools {
namespace {

// Text that roff prints as it is, so that a command can be copied from the page.
std::string Roff(std::string_view text) {
  std::string roff;
  for (const char character : text) {
    if (character == '.' && (roff.empty() || roff.back() == '\n')) roff += "\\&";
    if (character == '\\') {
      roff += "\\e";
    } else if (character == '-') {
      roff += "\\-";
    } else if (character == '\'') {
      roff += "\\(aq";
    } else {
      roff += character;
    }
  }
  return roff;
}

void PrintUsage(const std::string& words, const Syntax& syntax, Output& out) {
  out.Print(".SS \"{}", Roff(words));
  for (const Parameter& parameter : syntax.parameters) {
    if (!parameter.positional()) continue;
    out.Write(parameter.required ? " " + parameter.name : " [" + parameter.name + "]");
  }
  out.Write(syntax.subcommands.empty() ? "\"\n" : " SUBCOMMAND\"\n");
}

void PrintSection(const Syntax& syntax, Output& out) {
  out.Print("{}.\n", Roff(syntax.summary));
  if (!syntax.details.empty()) out.Print("{}\n", Roff(syntax.details));
  std::vector<Parameter> parameters;
  for (const bool positional : {true, false}) {
    for (const Parameter& parameter : syntax.parameters) {
      if (parameter.positional() == positional) parameters.push_back(parameter);
    }
  }
  for (const Parameter& parameter : parameters) {
    out.Print(".TP\n\\fB{}\\fR", Roff(parameter.name));
    if (!parameter.placeholder.empty()) out.Print(" \\fI{}\\fR", Roff(parameter.placeholder));
    out.Print("\n{}.\n", Roff(parameter.help));
  }
  for (const Example& example : syntax.examples) {
    out.Print(".PP\n{}:\n.RS 2\n.EX\n{}\n.EE\n.RE\n", Roff(example.purpose), Roff(example.command));
  }
}

class ManualCommand final : public Command {
 public:
  explicit ManualCommand(const Syntax& root)
      : Command("manual", "Print the man page"), root_(root) {
    syntax_.examples = {{"Read it without installing it", "tamis manual | man -l -"}};
  }

  Exit Run(Output& out) override {
    out.Print(".TH TAMIS 1 \"\" \"Tamis {}\"\n.nh\n.ad l\n", TAMIS_VERSION);
    out.Print(".SH NAME\ntamis \\- {}\n", Roff(root_.summary));
    out.Write(".SH SYNOPSIS\n.B tamis\n.I SUBCOMMAND\n.RI [ OPTIONS ]\n.I ARGUMENTS\n");
    out.Write(".SH DESCRIPTION\n");
    PrintSection(root_, out);
    out.Write(".SH SUBCOMMANDS\n");
    ForEachCommand(root_, [&](const std::string& words, const Syntax& syntax) {
      if (&syntax == &root_) return;
      PrintUsage(words, syntax, out);
      PrintSection(syntax, out);
    });
    return Exit::kSuccess;
  }

 private:
  const Syntax& root_;
};

}  // namespace

std::unique_ptr<Command> NewManual(const Syntax& root) {
  return std::make_unique<ManualCommand>(root);
}

}  // namespace tamis::tools
