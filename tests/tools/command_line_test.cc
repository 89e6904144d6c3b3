#include <array>
#include <cstddef>
#include <new>
#include <optional>
#include <string>

#include <gtest/gtest.h>

#include "tools/syntax/command.h"

namespace tamis::tools {
namespace {

// A real limit on memory cannot be tested under the sanitizers, which reserve terabytes.
class GreedyCommand final : public Command {
 public:
  explicit GreedyCommand(const std::string& flag) : Command("greedy", "Run out of memory") {
    syntax_.Size(flag, size_, "A size");
  }
  Exit Run(Output& /*out*/) override { throw std::bad_alloc(); }

 private:
  std::optional<size_t> size_;
};

std::string MessageOfCommandWith(const std::string& flag) {
  GreedyCommand command(flag);
  const std::array<const char*, 1> arguments = {"greedy"};
  testing::internal::CaptureStderr();
  EXPECT_EQ(RunProgram("greedy",
                       [&](Output& out) {
                         return RunCommandLine(command, "1", 1, arguments.data(), out);
                       }),
            2);
  return testing::internal::GetCapturedStderr();
}

TEST(CommandLineTest, OutOfMemoryNamesTheFlagIfThereIsOne) {
  EXPECT_EQ(MessageOfCommandWith("--memory"),
            "greedy: out of memory; give a smaller --memory, or allow the process more\n");
  EXPECT_EQ(MessageOfCommandWith("--size"), "greedy: out of memory\n");
}

}  // namespace
}  // namespace tamis::tools
