#include "tools/common/program.h"

#include <csignal>
#include <cstdio>
#include <exception>
#include <string>

#include <fmt/core.h>

namespace tamis::tools {

int RunProgram(std::string_view name, const std::function<Exit(Output&)>& body) {
  // These would end the process with its database still open. Ignored, they become failed writes.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    Output out;
    const Exit exit = body(out);
    out.Flush();
    return static_cast<int>(exit);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fputs(fmt::format("{}: {}\n", name, Escape(error.what())).c_str(), stderr);
    return static_cast<int>(Exit::kError);
  }
}

}  // namespace tamis::tools
