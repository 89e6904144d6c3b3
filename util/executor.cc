#include "util/executor.h"

#include <pthread.h>

#include <array>
#include <csignal>
#include <map>
#include <random>
#include <thread>
#include <utility>

#include "util/mutex.h"

namespace tamis::internal {
namespace {

using Time = std::chrono::steady_clock::time_point;

// Starts a thread that takes none of the signals meant for the host program.
std::thread StartQuietThread(const char* name, std::function<void()> body) {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  std::thread thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    body();
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

class ThreadedExecutor final : public Executor {
 public:
  ~ThreadedExecutor() override { Shutdown(); }

  void Submit(Lane lane, std::chrono::microseconds delay, std::function<void()> task) override {
    static constexpr std::array<const char*, kLaneCount> kNames = {"tamis-flush", "tamis-compact",
                                                                   "tamis-chores"};
    const MutexLock lock(mutex_);
    if (stopped_) return;
    const auto index = static_cast<size_t>(lane);
    Worker& worker = workers_[index];
    worker.queue.emplace(std::chrono::steady_clock::now() + delay, std::move(task));
    if (!worker.thread.joinable()) {
      worker.thread = StartQuietThread(kNames[index], [this, &worker] { Work(worker); });
    }
    worker.wake.NotifyAll();
  }

  void Await(const std::function<bool()>& done) override {
    for (uint64_t seen = Changes(); !done();) {
      const MutexLock lock(mutex_);
      while (changes_ == seen) changed_.Wait(mutex_);
      seen = changes_;
    }
  }

  void Notify() override {
    const MutexLock lock(mutex_);
    ++changes_;
    changed_.NotifyAll();
  }

  void Sleep(std::chrono::microseconds duration) override { std::this_thread::sleep_for(duration); }

  uint64_t Random() override {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device);
  }

  void Shutdown() override {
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
};

}  // namespace

std::shared_ptr<Executor> Executor::NewThreaded() { return std::make_shared<ThreadedExecutor>(); }

}  // namespace tamis::internal
