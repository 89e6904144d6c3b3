#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "tamis/status.h"

namespace tamis::internal {

// Tasks of one lane run one at a time, and never wait for those of another.
enum class Lane : uint8_t { kFlush, kCompaction, kChores };
inline constexpr size_t kLaneCount = 3;

// Everything in the engine that is not decided by its caller or its files: when background work
// runs, timers, waiting and randomness. Tasks are bounded steps that never call Await or Sleep, so
// a test can put in an executor that runs them all from one thread and one seed.
class Executor {
 public:
  // A thread for each lane, started by Start or on first use.
  static std::shared_ptr<Executor> NewThreaded();

  virtual ~Executor() = default;

  // Gets all that it will need to run tasks. Without this, a task may have to wait for that.
  virtual Status Start() { return {}; }

  // Queues `task`, to run no sooner than `delay` from now. It is never run inside this call.
  virtual void Submit(Lane lane, std::chrono::microseconds delay, std::function<void()> task) = 0;

  // Returns once `done` is true, asking again after each task and each Notify. The caller holds no
  // lock that a task takes.
  virtual void Await(const std::function<bool()>& done) = 0;
  // Announces a change that no task made.
  virtual void Notify() = 0;
  // Holds the caller back. The caller holds no lock that a task takes.
  virtual void Sleep(std::chrono::microseconds duration) = 0;

  virtual uint64_t Random() = 0;

  // Waits for the running tasks, and drops those queued now or later.
  virtual void Shutdown() = 0;
  // For a child of fork(), which lacks the threads. From now on Submit, Notify and Shutdown do
  // nothing. The executor must never be destroyed, since that would wait for those threads.
  virtual void ForgetThreads() {}
};

}  // namespace tamis::internal
