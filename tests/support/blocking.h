// Holds threads at chosen points, so that a test of concurrency needs no guess about timing.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>

#include "tamis/status.h"

namespace tamis::test {

// Closed until it is opened, and then open for good.
class Gate {
 public:
  // Waits until the gate is open.
  void Pass();
  // Waits until some thread has called Pass().
  void AwaitArrival();
  void Open();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool reached_ = false;
  bool open_ = false;
};

// A call on a thread of its own, which the destructor waits for.
class BackgroundCall {
 public:
  explicit BackgroundCall(std::function<Status()> call);

  // Waits until the kernel has put the thread to sleep, or the call has returned.
  void AwaitBlocked() const;
  bool returned() const;
  // Waits for the outcome. Once only.
  Status Join() { return outcome_.get(); }

 private:
  std::future<Status> outcome_;
  pid_t thread_id_ = 0;
};

}  // namespace tamis::test
