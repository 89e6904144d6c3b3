#include "examples/demo/workspace.h"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string>
#include <system_error>

#include "tools/common/program.h"

namespace tamis::demo {
namespace {

std::atomic<bool> interrupted = false;

void OnSignal(int /*signal*/) { interrupted = true; }

}  // namespace

Workspace::Workspace() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, OnSignal);
  std::string name = std::filesystem::temp_directory_path() / "tamis-demo-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot create " + name);
  }
  path_ = name;
}

Workspace::~Workspace() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void ThrowIfInterrupted() {
  if (interrupted) throw tools::Failure("interrupted");
}

}  // namespace tamis::demo
