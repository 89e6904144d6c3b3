#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace tamis::test {

// A forked copy of this process. The child reports numbers to its parent, and is killed at the
// latest by the destructor.
class ChildProcess {
 public:
  using Report = std::function<void(uint64_t)>;

  explicit ChildProcess(const std::function<void(const Report&)>& body);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  // Waits for the next report. Absent once the child has ended and all of them have been taken.
  std::optional<uint64_t> NextReport() const;
  // Sends SIGKILL and waits for the end. False if the child had ended in another way.
  bool Kill();

 private:
  pid_t id_ = 0;
  int reports_ = -1;
};

// Runs `body` in a child, and says whether it got to its end without throwing, crashing or hanging.
bool SucceedsInChild(const std::function<void()>& body);

// For a child, whose failed assertions the parent would not see. It throws unless `holds`.
void Insist(bool holds, std::string_view what);

}  // namespace tamis::test
