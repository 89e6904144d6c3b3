// A mutex that Clang's thread-safety analysis understands.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#if defined(__clang__)
#define TAMIS_ANNOTATE(attribute) __attribute__((attribute))
#else
#define TAMIS_ANNOTATE(attribute)
#endif
#define TAMIS_CAPABILITY TAMIS_ANNOTATE(capability("mutex"))
#define TAMIS_SCOPED_CAPABILITY TAMIS_ANNOTATE(scoped_lockable)
#define TAMIS_GUARDED_BY(mutex) TAMIS_ANNOTATE(guarded_by(mutex))
#define TAMIS_PT_GUARDED_BY(mutex) TAMIS_ANNOTATE(pt_guarded_by(mutex))
#define TAMIS_REQUIRES(...) TAMIS_ANNOTATE(requires_capability(__VA_ARGS__))
#define TAMIS_EXCLUDES(...) TAMIS_ANNOTATE(locks_excluded(__VA_ARGS__))
#define TAMIS_ACQUIRE(...) TAMIS_ANNOTATE(acquire_capability(__VA_ARGS__))
#define TAMIS_RELEASE(...) TAMIS_ANNOTATE(release_capability(__VA_ARGS__))

namespace tamis::internal {

class TAMIS_CAPABILITY Mutex {
 public:
  void Lock() TAMIS_ACQUIRE() { mutex_.lock(); }
  void Unlock() TAMIS_RELEASE() { mutex_.unlock(); }

 private:
  friend class CondVar;
  std::mutex mutex_;
};

template <class AnyMutex>
class TAMIS_SCOPED_CAPABILITY MutexLock {
 public:
  explicit MutexLock(AnyMutex& mutex) TAMIS_ACQUIRE(mutex) : mutex_(mutex) { mutex_.Lock(); }
  MutexLock(const MutexLock&) = delete;
  MutexLock& operator=(const MutexLock&) = delete;
  ~MutexLock() TAMIS_RELEASE() { mutex_.Unlock(); }

 private:
  AnyMutex& mutex_;
};

// A role stands for "the holder of that mutex" in annotations that cannot name the mutex, because
// they are in another class. It has no state: taking a RoleLock is what grants it.
class TAMIS_CAPABILITY Role {};

template <class AnyMutex>
class TAMIS_SCOPED_CAPABILITY RoleLock {
 public:
  RoleLock(AnyMutex& mutex, [[maybe_unused]] const Role& role) TAMIS_ACQUIRE(role) : lock_(mutex) {}
  RoleLock(const RoleLock&) = delete;
  RoleLock& operator=(const RoleLock&) = delete;
  ~RoleLock() TAMIS_RELEASE() {}  // NOLINT(modernize-use-equals-default): it carries the annotation

 private:
  const MutexLock<AnyMutex> lock_;
};

// A wait may end for no reason, so callers wait in a loop.
class CondVar {
 public:
  void Wait(Mutex& mutex) TAMIS_REQUIRES(mutex) {
    std::unique_lock lock(mutex.mutex_, std::adopt_lock);
    condition_.wait(lock);  // NOLINT(bugprone-spuriously-wake-up-functions): callers loop
    lock.release();
  }

  void WaitUntil(Mutex& mutex, std::chrono::steady_clock::time_point deadline)
      TAMIS_REQUIRES(mutex) {
    std::unique_lock lock(mutex.mutex_, std::adopt_lock);
    condition_.wait_until(lock, deadline);  // NOLINT(bugprone-spuriously-wake-up-functions)
    lock.release();
  }

  void NotifyAll() { condition_.notify_all(); }

 private:
  std::condition_variable condition_;
};

}  // namespace tamis::internal
