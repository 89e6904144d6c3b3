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
  // Once the executor is stopping, the task does not run and nobody waits for it.
  Task(Executor& executor, Lane lane) : executor_(executor), lane_(lane) {}

  // Sets the body, before the first wake. A task without a body is never run.
  void Bind(std::function<Status()> body) { body_ = std::move(body); }

  void Wake();
  // Wakes the task later. It does nothing if a timer is already set.
  void WakeAfter(std::chrono::microseconds delay);

  // These wake the task and wait. They give the error if a run fails first, or "closed" or
  // "cancelled". A run that began before the call does not count, since what made it fail may have
  // passed.
  Status RunUntil(const std::function<bool()>& done, const std::stop_token& stop = {});
  Status RunUntilIdle();

  // Waits for the run under way, and holds the next back for as long as the result lives. The
  // holder may do the body's work itself meanwhile, but must not wait for any task.
  [[nodiscard]] std::unique_lock<std::mutex> Pause();

  // Returns the outcome of the last run.
  Status status() { return failing_ ? LastError() : Status(); }

 private:
  static constexpr std::chrono::milliseconds kFirstRetry{100};
  static constexpr std::chrono::milliseconds kLastRetry{30'000};

  void Run();
  Status RunBody();
  Status LastError() TAMIS_EXCLUDES(mutex_);

  Executor& executor_;
  const Lane lane_;

  std::function<Status()> body_;

  std::atomic<bool> queued_ = false;
  std::atomic<bool> timer_set_ = false;
  std::atomic<uint32_t> unfinished_ = 0;
  std::atomic<uint64_t> runs_begun_ = 0;
  std::atomic<uint64_t> last_failed_run_ = 0;  // counted from one
  std::atomic<bool> failing_ = false;

  std::mutex running_;
  std::mutex turnstile_;  // A waiter holds this, so that run after run cannot keep it waiting.
  Mutex mutex_;
  Status last_error_ TAMIS_GUARDED_BY(mutex_);
  std::chrono::milliseconds retry_ TAMIS_GUARDED_BY(mutex_) = kFirstRetry;
};

}  // namespace tamis::internal
