#include "tests/support/child_process.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <system_error>

namespace tamis::test {
namespace {

// Never returns, because the rest of the tests belong to the parent.
[[noreturn]] void RunChild(const std::function<void(const ChildProcess::Report&)>& body, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    body([pipe](uint64_t number) {
      if (write(pipe, &number, sizeof number) != sizeof number) _exit(EXIT_FAILURE);
    });
  } catch (const std::exception& error) {
    std::cerr << "in the child process: " << error.what() << '\n';
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

}  // namespace

ChildProcess::ChildProcess(const std::function<void(const Report&)>& body) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  id_ = fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (id_ == 0) RunChild(body, ends[1]);
  close(ends[1]);
  reports_ = ends[0];
}

ChildProcess::~ChildProcess() {
  Kill();
  close(reports_);
}

std::optional<uint64_t> ChildProcess::NextReport() const {
  uint64_t number = 0;
  if (read(reports_, &number, sizeof number) != sizeof number) return std::nullopt;
  return number;
}

bool ChildProcess::Kill() {
  if (id_ == 0) return false;
  kill(id_, SIGKILL);
  int status = 0;
  waitpid(id_, &status, 0);
  id_ = 0;
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

bool SucceedsInChild(const std::function<void()>& body) {
  constexpr unsigned kHangSeconds = 120;
  const ChildProcess child([&](const ChildProcess::Report& report) {
    alarm(kHangSeconds);
    body();
    report(1);
  });
  return child.NextReport().has_value();
}

void Insist(bool holds, std::string_view what) {
  if (!holds) throw std::runtime_error("it does not hold that " + std::string(what));
}

}  // namespace tamis::test
