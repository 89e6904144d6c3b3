// A sign-up service: it hands out each user name once, and refuses what its lists name.
// docs/filters.md describes it.
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "examples/signup/registry.h"
#include "examples/signup/server.h"
#include "tamis/db.h"
#include "tools/syntax/command.h"

namespace tamis::signup {
namespace {

class SignupCommand final : public tools::Command {
 public:
  SignupCommand() : Command("signup_service", "Hand out user names over HTTP") {
    syntax_.Argument("DB", path_, "The folder of the database, created if missing");
    syntax_.Text("--host", "ADDRESS", host_, "Where to listen, in place of 127.0.0.1");
    syntax_.Integer("--port", port_, "In place of 8080; 0 for any that is free");
    syntax_.Number("--rate", rate_, "The false-positive rate of the filter of names");
    for (size_t i = 0; i < lists_.size(); ++i) {
      syntax_.Text(fmt::format("--{}", kListNames[i]), "FILE", lists_[i], "Replace that list");
    }
    syntax_.details = "A list has an entry on each line, and stays in the database until replaced.";
    syntax_.examples = {
        {"Claim a name",
         "curl -d username=ada -d email=ada@example.org localhost:8080/add-username"}};
  }

  tools::Exit Run(tools::Output& out) override {
    const uint64_t port = port_.value_or(8080);
    if (port > std::numeric_limits<uint16_t>::max()) throw tools::Failure("--port is 0 to 65535");
    HoldStopSignals();
    const Db db = tools::Unwrap(Db::Open(path_));
    Registry registry(db, rate_.value_or(0.01));
    for (size_t i = 0; i < lists_.size(); ++i) {
      if (!lists_[i]) continue;
      const size_t entries = registry.ReplaceList(static_cast<List>(i), *lists_[i]);
      out.Print("{}: {}\n", kListNames[i], entries);
    }
    const std::string host = host_.value_or("127.0.0.1");
    Serve(registry, host, static_cast<uint16_t>(port), [&](int bound) {
      out.Print("listening on {} port {}\n", host, bound);
      out.Flush();
    });
    tools::Check(db.Close());
    return tools::Exit::kSuccess;
  }

 private:
  std::string path_;
  std::optional<std::string> host_;
  std::optional<uint64_t> port_;
  std::optional<double> rate_;
  std::array<std::optional<std::string>, kListNames.size()> lists_;
};

}  // namespace
}  // namespace tamis::signup

int main(int argc, char** argv) {
  return tamis::tools::RunProgram("signup_service", [&](tamis::tools::Output& out) {
    tamis::signup::SignupCommand command;
    return RunCommandLine(command, TAMIS_VERSION, argc, argv, out);
  });
}
