#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <stop_token>

#include "tamis/status.h"
#include "util/executor.h"
#include "util/mutex.h"

namespace tamis::internal {

// One kind of background work. Its body looks for something to do, does one step, and wakes the
// task again if more may remain. Wakes that come before a run are merged, and a run that fails is
// tried again on a timer. Any thread may call.
class Task {
 public:
  // Once `stopping` is true, nothing runs and nobody waits. Whoever sets it notifies the executor.
  Task(Executor& executor, Lane lane, const std::atomic<bool>& stopping)
      : executor_(executor), lane_(lane), stopping_(stopping) {}

  // Before the first wake. A task without a body is never run.
  void Bind(std::function<Status()> body) { body_ = std::move(body); }

  void Wake();
  // Does nothing if a timer is already set.
  void WakeAfter(std::chrono::microseconds delay);

  // These wake the task and wait. They give the error if a run fails first, or "closed" or
  // "cancelled". A run that began before the call does not count, since what made it fail may have
  // passed.
  Status RunUntil(const std::function<bool()>& done, const std::stop_token& stop = {});
  Status RunUntilIdle();

  // Waits for the run under way, and holds the next back for as long as the result lives. The
  // holder may do the body's work itself meanwhile, but must not wait for any task.
  [[nodiscard]] std::unique_lock<std::mutex> Pause();

  // The outcome of the last run.
  Status status() { return failing_ ? LastError() : Status(); }

 private:
  static constexpr std::chrono::milliseconds kFirstRetry{100};
  static constexpr std::chrono::milliseconds kLastRetry{30'000};

  void Run();
  Status RunBody();
  Status LastError() TAMIS_EXCLUDES(mutex_);

  Executor& executor_;
  const Lane lane_;
  const std::atomic<bool>& stopping_;
  std::function<Status()> body_;

  std::atomic<bool> queued_ = false;
  std::atomic<bool> timer_set_ = false;
  std::atomic<uint32_t> unfinished_ = 0;
  std::atomic<uint64_t> runs_begun_ = 0;
  std::atomic<uint64_t> last_failed_run_ = 0;  // counted from one
  std::atomic<bool> failing_ = false;
  std::chrono::milliseconds retry_ = kFirstRetry;  // of the lane's thread
  std::mutex running_;
  std::mutex turnstile_;  // A waiter holds this, so that run after run cannot keep it waiting.
  Mutex mutex_;
  Status last_error_ TAMIS_GUARDED_BY(mutex_);
};

}  // namespace tamis::internal
