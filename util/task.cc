#include "util/task.h"

#include <algorithm>
#include <utility>

#include "util/error.h"

namespace tamis::internal {

void Task::Wake() {
  if (!body_ || queued_.exchange(true)) return;
  ++unfinished_;
  executor_.Submit(lane_, {}, [this] { Run(); });
}

void Task::WakeAfter(std::chrono::microseconds delay) {
  if (timer_set_ || !body_ || timer_set_.exchange(true)) return;
  executor_.Submit(lane_, delay, [this] {
    timer_set_ = false;
    Wake();
  });
}

std::unique_lock<std::mutex> Task::Pause() {
  const std::lock_guard turn(turnstile_);
  return std::unique_lock(running_);
}

// A run takes the same lock as a pause.
Status Task::RunBody() {
  const std::unique_lock running = Pause();
  return executor_.stopping() ? Status() : body_();
}

void Task::Run() {
  queued_ = false;
  const uint64_t run = ++runs_begun_;
  Status status = RunBody();
  {
    const MutexLock lock(mutex_);
    failing_ = !status.ok();
    if (status.ok()) {
      retry_ = kFirstRetry;
    } else {
      last_error_ = std::move(status);
      last_failed_run_ = run;
      WakeAfter(std::exchange(retry_, std::min(2 * retry_, kLastRetry)));
    }
  }
  --unfinished_;
}

Status Task::LastError() {
  const MutexLock lock(mutex_);
  return last_error_;
}

Status Task::RunUntil(const std::function<bool()>& done, const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] { executor_.Notify(); });
  const uint64_t earlier = runs_begun_;
  bool reached = false;
  Wake();
  executor_.Await([&] {
    reached = done();
    return reached || executor_.stopping() || stop.stop_requested() || last_failed_run_ > earlier;
  });
  if (executor_.stopping()) return Closed();
  if (reached) return {};
  return stop.stop_requested() ? Cancelled() : LastError();
}

Status Task::RunUntilIdle() {
  const uint64_t earlier = runs_begun_;
  TAMIS_RETURN_IF_ERROR(RunUntil([this] { return !queued_ && unfinished_ == 0; }));
  return last_failed_run_ > earlier ? LastError() : Status();
}

}  // namespace tamis::internal
