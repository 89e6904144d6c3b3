#include "util/executor.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <csignal>
#include <map>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>

#include "util/error.h"
#include "util/mutex.h"
#include "util/posix/system.h"

namespace tamis::internal {
namespace {

using Time = std::chrono::steady_clock::time_point;

// A thread that is started while this lives takes none of the signals meant for the host program.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

class ThreadedExecutor final : public Executor {
 public:
  ~ThreadedExecutor() override { Shutdown(); }

  Status Start() override {
    const MutexLock lock(mutex_);
    for (size_t lane = 0; lane < kLaneCount; ++lane) TAMIS_RETURN_IF_ERROR(StartThread(lane));
    return {};
  }

  void Submit(Lane lane, std::chrono::microseconds delay, std::function<void()> task) override {
    if (threads_gone_) return;
    const MutexLock lock(mutex_);
    if (stopped_) return;
    const auto index = static_cast<size_t>(lane);
    workers_[index].queue.emplace(std::chrono::steady_clock::now() + delay, std::move(task));
    std::ignore = StartThread(index);  // If it fails, the lane's next task tries again.
    workers_[index].wake.NotifyAll();
  }

  void Await(const std::function<bool()>& done) override {
    for (uint64_t seen = Changes(); !done();) {
      const MutexLock lock(mutex_);
      while (changes_ == seen) changed_.Wait(mutex_);
      seen = changes_;
    }
  }

  void Notify() override {
    if (threads_gone_) return;
    const MutexLock lock(mutex_);
    ++changes_;
    changed_.NotifyAll();
  }

  void Sleep(std::chrono::microseconds duration) override { std::this_thread::sleep_for(duration); }

  uint64_t Random() override { return RandomNumber(); }

  void ForgetThreads() override { threads_gone_ = true; }

  void Shutdown() override {
    if (threads_gone_) return;
    {
      const MutexLock lock(mutex_);
      stopped_ = true;
      for (Worker& worker : workers_) worker.wake.NotifyAll();
    }
    for (Worker& worker : workers_) {
      if (worker.thread.joinable()) worker.thread.join();
      worker.queue.clear();
    }
  }

 private:
  // Under mutex_ until the executor has stopped.
  struct Worker {
    std::multimap<Time, std::function<void()>> queue;
    CondVar wake;
    std::thread thread;
  };

  Status StartThread(size_t lane) TAMIS_REQUIRES(mutex_) {
    static constexpr std::array<const char*, kLaneCount> kNames = {"tamis-flush", "tamis-compact",
                                                                   "tamis-chores"};
    Worker& worker = workers_[lane];
    if (worker.thread.joinable()) return {};
    const BlockedSignals blocked;
    try {
      worker.thread = std::thread([this, &worker, name = kNames[lane]] {
        pthread_setname_np(pthread_self(), name);
        Work(worker);
      });
    } catch (const std::system_error& error) {
      return Error(
          StatusCode::kIoError, "cannot start a background thread: ", error.code().message(),
          "; a writer needs ", kLaneCount, ", within the limits on processes and on address space");
    }
    return {};
  }

  uint64_t Changes() {
    const MutexLock lock(mutex_);
    return changes_;
  }

  // Empty once stopped.
  std::function<void()> NextTask(Worker& worker) {
    const MutexLock lock(mutex_);
    while (!stopped_) {
      if (worker.queue.empty()) {
        worker.wake.Wait(mutex_);
      } else if (const Time due = worker.queue.begin()->first;
                 due > std::chrono::steady_clock::now()) {
        worker.wake.WaitUntil(mutex_, due);
      } else {
        return std::move(worker.queue.extract(worker.queue.begin()).mapped());
      }
    }
    return nullptr;
  }

  void Work(Worker& worker) {
    while (const std::function<void()> task = NextTask(worker)) {
      task();
      Notify();
    }
  }

  Mutex mutex_;
  std::array<Worker, kLaneCount> workers_;
  bool stopped_ TAMIS_GUARDED_BY(mutex_) = false;
  uint64_t changes_ TAMIS_GUARDED_BY(mutex_) = 0;
  CondVar changed_;
  std::atomic<bool> threads_gone_ = false;
};

}  // namespace

std::shared_ptr<Executor> Executor::NewThreaded() { return std::make_shared<ThreadedExecutor>(); }

}  // namespace tamis::internal
