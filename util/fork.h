// What a child of fork() needs in order to go on with the objects that it has inherited.
//
// The child gets a copy of all memory, but only the thread that called fork(). A mutex that another
// thread held at that instant stays locked for ever, and what it guards may be half changed.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

#include "util/mutex.h"

namespace tamis::internal {

// While a ForkDelay lives, a fork() on another thread waits. One thread may hold several.
class ForkDelay {
 public:
  ForkDelay() { Begin(); }
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay() { End(); }

 private:
  friend class ForkSafeMutex;
  static void Begin();
  static void End();
};

// A child never finds this mutex locked, because fork() waits for its holder. So it is held only
// briefly, and never while the logger runs. Every mutex that a read can take is of this kind.
class TAMIS_CAPABILITY ForkSafeMutex {
 public:
  void Lock() TAMIS_ACQUIRE() {
    ForkDelay::Begin();
    mutex_.lock();
  }
  void Unlock() TAMIS_RELEASE() {
    mutex_.unlock();
    ForkDelay::End();
  }

 private:
  std::mutex mutex_;
};

// Returns how many forks lie between the start of the program and this process. A call that has
// run one of the program's callbacks compares this with an earlier reading, to learn whether the
// callback forked and it is now running in the child.
uint32_t ForkCount();

// While this lives, the child of each fork() runs `in_child` before the fork returns there. That
// function may take a ForkSafeMutex and no other, and must not make or destroy a hook.
class ForkHook {
 public:
  explicit ForkHook(std::function<void()> in_child);
  ForkHook(const ForkHook&) = delete;
  ForkHook& operator=(const ForkHook&) = delete;
  ~ForkHook();

 private:
  std::list<std::function<void()>>::iterator place_;
};

}  // namespace tamis::internal
