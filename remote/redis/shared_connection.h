// One connection for each process, on which its threads take turns.
#pragma once

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <tuple>
#include <type_traits>
#include <utility>

#include "remote/redis/connection.h"
#include "remote/redis/socket.h"
#include "util/error.h"

namespace tamis::internal {

class SharedRedisConnection {
 public:
  explicit SharedRedisConnection(RedisOptions options)
      : options_(std::move(options)), line_(std::make_unique<Line>(options_).release()) {}
  SharedRedisConnection(const SharedRedisConnection&) = delete;
  SharedRedisConnection& operator=(const SharedRedisConnection&) = delete;
  ~SharedRedisConnection() {
    for (Line* line = line_; line != nullptr;) {
      std::unique_ptr<Line> owned(std::exchange(line, line->inherited));
      // These callers were threads of a parent. What they left half changed cannot be destroyed,
      // and a condition variable would wait for them for ever.
      if (owned->callers > 0) std::ignore = owned.release();
    }
  }

  const RedisOptions& options() const { return options_; }

  // Calls `use` with the connection, when no other thread has it.
  template <class Use>
  std::invoke_result_t<Use, RedisConnection&> With(const Use& use) {
    Turn turn(OwnLine());
    TAMIS_RETURN_IF_ERROR(turn.Take());
    return use(turn.connection());
  }

 private:
  // A connection, and the threads that wait for it.
  struct Line {
    explicit Line(const RedisOptions& options) : connection(options) {}

    const pid_t process = getpid();
    // After a fork, this keeps the parent's Line, which other threads may still be looking at.
    Line* inherited = nullptr;
    std::atomic<int> callers = 0;  // while it is 0, no thread touches the members below
    std::mutex mutex;
    std::condition_variable freed;
    bool taken = false;
    Status outage;               // why the last turn ended without a connection
    RedisConnection connection;  // used only by the thread that set `taken`
  };

  class Turn {
   public:
    explicit Turn(Line& line) : line_(line) { ++line_.callers; }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      if (held_) Leave();
      --line_.callers;
    }

    // Waits for the connection. The thread that has it keeps its own deadlines, so it is waited for
    // as long as it makes progress. Once the connection is lost, every thread that has already
    // waited for a full time-out fails with the same error.
    Status Take() {
      std::unique_lock lock(line_.mutex);
      if (line_.taken) {
        const Deadline deadline = DeadlineIn(line_.connection.options().timeout);
        while (line_.taken) {
          if (line_.outage.ok()) {
            line_.freed.wait(lock);
          } else {
            line_.freed.wait_until(lock, deadline);
          }
          if (!line_.outage.ok() && HasPassed(deadline)) return line_.outage;
        }
      }
      line_.taken = held_ = true;
      return {};
    }

    RedisConnection& connection() const { return line_.connection; }

   private:
    void Leave() {
      const std::lock_guard lock(line_.mutex);
      line_.taken = false;
      line_.outage = line_.connection.outage();
      if (line_.outage.ok()) {
        line_.freed.notify_one();
      } else {
        line_.freed.notify_all();
      }
    }

    Line& line_;
    bool held_ = false;
  };

  // Returns the Line of this process. The child of a fork must not use its parent's: on a shared
  // socket each would take the other's replies, and the turn may belong to a thread that the child
  // does not have.
  Line& OwnLine() {
    Line* line = line_;
    if (line->process == getpid()) return *line;
    auto fresh = std::make_unique<Line>(options_);
    fresh->inherited = line;
    return line_.compare_exchange_strong(line, fresh.get()) ? *fresh.release() : *line;
  }

  const RedisOptions options_;
  // This owns the Line and those that it inherited. No lock may guard it, since a fork could copy
  // the lock while it is held.
  std::atomic<Line*> line_;
};

}  // namespace tamis::internal
