#include <memory>
#include <string>

#include "tools/commands/commands.h"
#include "tools/common/explanation.h"
#include "tools/flags.h"

namespace tamis::tools {
namespace {

class ExplainCommand final : public Command {
 public:
  ExplainCommand() : Command("explain", "Show what each memstore and file did in a lookup") {
    AddTarget(syntax_, target_);
    syntax_.Argument("KEY", key_, "The key");
    AddHexFlag(syntax_, notation_);
    AddJsonFlag(syntax_, json_);
    syntax_.details = "The exit status is 1 if the key is absent.";
    syntax_.examples = {{"See how a key is looked up", "tamis explain names ada"}};
  }

  Exit Run(Output& out) override {
    const std::string key = notation_.Parse(key_);
    const auto [db, family] = OpenToRead(target_);
    const Explanation explanation = Unwrap(family.Explain(key));
    Check(db.Close());
    if (json_) {
      Json json = Json::Object();
      notation_.Set(json, "key", key);
      json.Set("found", explanation.value.has_value());
      if (explanation.value) json.Set("value_bytes", explanation.value->size());
      SetTtl(json, explanation.ttl);
      AddExplanation(explanation, json);
      out.WriteJson(json);
    } else {
      PrintExplanation(explanation, out);
    }
    return explanation.value ? Exit::kSuccess : Exit::kNotFound;
  }

 private:
  Target target_;
  std::string key_;
  Notation notation_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> NewExplain() { return std::make_unique<ExplainCommand>(); }

}  // namespace tamis::tools
