// A connection to a Redis server that reconnects after it has broken.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <hiredis.h>

#include "remote/redis/socket.h"
#include "tamis/redis_bloom_filter.h"
#include "tamis/status.h"

namespace tamis::internal {

// Commands that are sent together. hiredis is used only to parse the replies, because its own I/O
// calls raise SIGPIPE, never time out under a periodic signal, and would hold two more copies of a
// filter.
class RedisRequest {
 public:
  // Starts a command. `more` is the number of calls of Add that will complete it.
  void Command(std::initializer_list<std::string_view> words, size_t more = 0);
  void Add(std::string_view word);
  void Add(uint64_t number) { Add(std::to_string(number)); }
  // Asks whether the server is a primary; give the reply to RedisConnection::NoteRole. It uses
  // INFO, which every user must be allowed in order to connect, while ROLE, MULTI or a script may
  // be forbidden.
  void AskRole() { Command({"INFO", "replication"}); }

  std::string_view bytes() const { return bytes_; }
  size_t commands() const { return commands_; }

 private:
  std::string bytes_;
  size_t commands_ = 0;
};

struct RedisDeleter {
  void operator()(redisReply* reply) const { freeReplyObject(reply); }
  void operator()(redisReader* reader) const { redisReaderFree(reader); }
};
using RedisReplies = std::vector<std::unique_ptr<redisReply, RedisDeleter>>;

// Returns an empty view for a reply that is not text.
inline std::string_view TextOf(const redisReply& reply) { return {reply.str, reply.len}; }

// What a server says of its part in replication.
struct RedisRole {
  bool replica = false;
  // This is the server's master_replid. Each promotion changes it, so a primary with the same
  // history as before has been the primary all along. It also changes when a first replica comes or
  // the last has gone.
  std::string history;
  bool promoted = false;  // this history began with a promotion
};

// One thread calls at a time.
class RedisConnection {
 public:
  // `options` must outlive the connection.
  explicit RedisConnection(const RedisOptions& options)
      : options_(options), lookup_(options.host, options.port) {}

  // Returns one reply for each command, or fails if any of them is an error. If the server had
  // closed the connection, the request is sent once more on a new one, so it must be safe to
  // repeat.
  Result<RedisReplies> Send(const RedisRequest& request);
  // Like Send, but never resends, for a request that is not safe to repeat.
  Result<RedisReplies> SendOnce(const RedisRequest& request);

  // Returns the run_id of the server that last answered. Each restart changes that id and ends
  // every connection, so it is enough to read it when connecting.
  const std::string& run_id() const { return run_id_; }
  // Returns the role that was learnt on connecting or from NoteRole, whichever was later.
  const RedisRole& role() const { return role_; }
  // Takes the role from a reply to INFO, and returns the one that was known before.
  RedisRole NoteRole(const redisReply& info);
  // Lets the next request find the new primary, in case the address has moved to it.
  void LeaveReplica();

  // Returns why the last request ended without a connection, or success if it ended with one.
  const Status& outage() const { return outage_; }
  const RedisOptions& options() const { return options_; }
  // Makes an error whose message names the server and the key.
  Status Failure(StatusCode code, std::string_view what) const;

 private:
  struct Link {
    explicit Link(int family) : socket(family) {}

    std::unique_ptr<redisReader, RedisDeleter> reader{redisReaderCreate()};
    Socket socket;
  };

  Status Connect();
  Status Greet();
  Result<RedisReplies> Exchange(const RedisRequest& request);
  Status Transfer(Link& link, const RedisRequest& request, RedisReplies& replies);
  Result<size_t> Receive(Link& link, size_t commands, RedisReplies& replies) const;

  const RedisOptions& options_;
  NameLookup lookup_;
  std::unique_ptr<Link> link_;
  Status outage_;
  bool timed_out_ = false;  // the connection broke because of a time-out
  std::string run_id_;
  RedisRole role_;
};

}  // namespace tamis::internal
