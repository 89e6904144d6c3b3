#include "tests/support/blocking.h"

#include <unistd.h>

#include <chrono>
#include <fstream>
#include <string>
#include <utility>

namespace tamis::test {
namespace {

bool IsAsleep(pid_t thread_id) {
  std::string stat;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread_id) + "/stat"), stat);
  return stat.find(") S ") != std::string::npos;
}

}  // namespace

void Gate::Pass() {
  std::unique_lock lock(mutex_);
  reached_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return open_; });
}

void Gate::AwaitArrival() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return reached_; });
}

void Gate::Open() {
  const std::scoped_lock lock(mutex_);
  open_ = true;
  changed_.notify_all();
}

BackgroundCall::BackgroundCall(std::function<Status()> call) {
  std::promise<pid_t> started;
  std::future<pid_t> thread_id = started.get_future();
  outcome_ = std::async(std::launch::async,
                        [started = std::move(started), call = std::move(call)]() mutable {
                          started.set_value(gettid());
                          return call();
                        });
  thread_id_ = thread_id.get();
}

void BackgroundCall::AwaitBlocked() const {
  while (outcome_.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
    if (IsAsleep(thread_id_)) return;
  }
}

bool BackgroundCall::returned() const {
  return outcome_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace tamis::test
