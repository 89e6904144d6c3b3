// A connection to a Redis server that makes itself again when it has broken.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <hiredis.h>

#include "tamis/redis_bloom_filter.h"
#include "tamis/status.h"

namespace tamis::internal {

// Commands that are sent together. They are encoded here because hiredis would raise SIGPIPE in
// sending them, and would hold two more copies of a filter.
class RedisRequest {
 public:
  // `more` is the number of calls of Add that complete the command.
  void Command(std::initializer_list<std::string_view> words, size_t more = 0);
  void Add(std::string_view word);
  void Add(uint64_t number) { Add(std::to_string(number)); }

  std::string_view bytes() const { return bytes_; }
  size_t commands() const { return commands_; }

 private:
  std::string bytes_;
  size_t commands_ = 0;
};

struct RedisDeleter {
  void operator()(redisReply* reply) const { freeReplyObject(reply); }
  void operator()(redisContext* context) const { redisFree(context); }
};
using RedisReplies = std::vector<std::unique_ptr<redisReply, RedisDeleter>>;

// Empty for a reply that is not text.
inline std::string_view TextOf(const redisReply& reply) { return {reply.str, reply.len}; }

// One thread calls at a time.
class RedisConnection {
 public:
  explicit RedisConnection(RedisOptions options) : options_(std::move(options)) {}

  // One reply for each command, none of them an error. If the server had closed the connection,
  // the request is sent once more on a new one, so it must be safe to repeat.
  Result<RedisReplies> Send(const RedisRequest& request);
  // The same, for a request that is not.
  Result<RedisReplies> SendOnce(const RedisRequest& request);

  // Of the server that last answered. No connection outlives a restart, and each gives a new id.
  const std::string& run_id() const { return run_id_; }
  bool is_replica() const { return is_replica_; }

  const RedisOptions& options() const { return options_; }
  // Its message names the server and the key.
  Status Failure(StatusCode code, std::string_view what) const;

 private:
  // The child of a fork has its parent's socket, on which each would take the other's replies.
  bool connected() const { return context_ != nullptr && process_ == getpid(); }
  Status Connect();
  Status Greet();
  Result<RedisReplies> Exchange(const RedisRequest& request);
  Status Break(int error_number, std::string_view why);

  const RedisOptions options_;
  std::unique_ptr<redisContext, RedisDeleter> context_;
  pid_t process_ = 0;       // that connected
  bool timed_out_ = false;  // is why it broke
  std::string run_id_;
  bool is_replica_ = false;
};

}  // namespace tamis::internal
