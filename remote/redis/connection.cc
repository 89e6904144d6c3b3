#include "remote/redis/connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <optional>
#include <system_error>
#include <tuple>

#include "util/error.h"

namespace tamis::internal {
namespace {

// The time-out starts afresh each time that this many bytes have moved. It is less than a packet,
// so a slow network keeps a transfer alive, and a reply that comes byte by byte does not.
constexpr size_t kProgressBytes = 1024;

std::string NoAnswerIn(std::chrono::milliseconds time) {
  return Concat("no answer in ", time.count(), " ms");
}

std::string ErrorText(int number) { return std::generic_category().message(number); }

// Returns the value of a field in an INFO reply, or an empty view if there is no such field.
std::string_view InfoField(std::string_view info, std::string_view name) {
  const std::string label = Concat("\n", name, ":");
  const size_t place = info.find(label);
  if (place == std::string_view::npos) return {};
  info.remove_prefix(place + label.size());
  return info.substr(0, info.find('\r'));
}

std::string ExplainRefusal(std::string_view refusal) {
  if (refusal.ends_with("invalid bulk length")) {
    return "the filter is larger than the server's proto-max-bulk-len";
  }
  // A server that does not know a command quotes its arguments, which may be the password.
  return std::string(refusal.substr(0, refusal.find(", with args")));
}

}  // namespace

void RedisRequest::Command(std::initializer_list<std::string_view> words, size_t more) {
  ++commands_;
  bytes_ += Concat("*", words.size() + more, "\r\n");
  for (const std::string_view word : words) Add(word);
}

void RedisRequest::Add(std::string_view word) {
  bytes_.append("$").append(std::to_string(word.size())).append("\r\n").append(word).append("\r\n");
}

Status RedisConnection::Failure(StatusCode code, std::string_view what) const {
  return Error(code, "Redis at ", options_.host, ":", options_.port, "/", options_.database,
               ", key \"", options_.key, "\": ", what);
}

Status RedisConnection::Connect() {
  for (const std::chrono::milliseconds time : {options_.connect_timeout, options_.timeout}) {
    if (time.count() < 1 || time > std::chrono::days(1)) {
      return InvalidArgument("a Redis time-out must be from 1 ms to a day, not ", time.count(),
                             " ms");
    }
  }
  const auto cannot_connect = [this](std::string_view why) {
    return Failure(StatusCode::kIoError, Concat("cannot connect: ", why));
  };
  // A resolver takes 5 s to give up on its first name server, which the defaults together allow.
  const std::chrono::milliseconds lookup_time = options_.connect_timeout + options_.timeout;
  const std::optional<NameLookup::Answer> found = lookup_.Await(DeadlineIn(lookup_time));
  if (!found) return cannot_connect("the lookup of the name had " + NoAnswerIn(lookup_time));
  if (found->error != 0) return cannot_connect(gai_strerror(found->error));

  const Deadline deadline = DeadlineIn(options_.connect_timeout);
  int error = 0;
  for (const addrinfo* address = found->addresses.get(); address != nullptr;
       address = address->ai_next) {
    auto link = std::make_unique<Link>(address->ai_family);
    error = link->socket.fd() < 0 ? errno : link->socket.Connect(*address, deadline);
    if (link->reader == nullptr) error = ENOMEM;
    if (error == 0) {
      const int on = 1;
      setsockopt(link->socket.fd(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
      link_ = std::move(link);
      return Greet();
    }
    if (HasPassed(deadline) && error == ETIMEDOUT) {
      return cannot_connect(NoAnswerIn(options_.connect_timeout));
    }
  }
  return cannot_connect(ErrorText(error));
}

Status RedisConnection::Greet() {
  RedisRequest request;
  if (!options_.user.empty()) {
    request.Command({"AUTH", options_.user, options_.password});
  } else if (!options_.password.empty()) {
    request.Command({"AUTH", options_.password});
  }
  if (options_.database != 0) request.Command({"SELECT", std::to_string(options_.database)});
  request.Command({"INFO"});
  TAMIS_ASSIGN_OR_RETURN(const RedisReplies replies, Exchange(request));
  run_id_ = InfoField(TextOf(*replies.back()), "run_id");
  NoteRole(*replies.back());
  if (!run_id_.empty() || options_.trust_restarts) return {};
  return Failure(StatusCode::kIoError, "INFO gives no run_id, so a restart would go unnoticed");
}

RedisRole RedisConnection::NoteRole(const redisReply& info) {
  const std::string_view text = TextOf(info);
  const std::string_view former = InfoField(text, "master_replid2");
  return std::exchange(role_,
                       {.replica = InfoField(text, "role") == "slave",
                        .history = std::string(InfoField(text, "master_replid")),
                        .promoted = former.find_first_not_of('0') != std::string_view::npos});
}

// Without trust_restarts no other server would be accepted, so a new connection would be wasted.
void RedisConnection::LeaveReplica() {
  if (options_.trust_restarts) link_.reset();
}

Result<RedisReplies> RedisConnection::Send(const RedisRequest& request) {
  if (link_ != nullptr) {
    Result<RedisReplies> replies = Exchange(request);
    if (outage_.ok() || timed_out_) return replies;
  }
  return SendOnce(request);
}

Result<RedisReplies> RedisConnection::SendOnce(const RedisRequest& request) {
  if (link_ == nullptr) {
    outage_ = Connect();
    if (!outage_.ok()) {
      link_.reset();
      return outage_;
    }
  }
  return Exchange(request);
}

Result<RedisReplies> RedisConnection::Exchange(const RedisRequest& request) {
  // The link is put back only once every reply has been read. Otherwise the next request could take
  // a late reply for its own.
  std::unique_ptr<Link> link = std::move(link_);
  RedisReplies replies;
  outage_ = Transfer(*link, request, replies);
  if (outage_.ok()) link_ = std::move(link);

  // An error reply is reported first, because it says more than the hang-up that may follow it.
  for (const auto& reply : replies) {
    if (reply->type != REDIS_REPLY_ERROR) continue;
    const std::string_view refusal = TextOf(*reply);
    if (refusal.find("READONLY") != std::string_view::npos) LeaveReplica();
    return refusal.find("WRONGTYPE") != std::string_view::npos
               ? Failure(StatusCode::kCorruption, "it is not a Tamis filter")
               : Failure(StatusCode::kIoError, ExplainRefusal(refusal));
  }
  TAMIS_RETURN_IF_ERROR(outage_);
  return replies;
}

Status RedisConnection::Transfer(Link& link, const RedisRequest& request, RedisReplies& replies) {
  timed_out_ = false;
  std::string_view unsent = request.bytes();
  Deadline deadline;
  size_t moved = 0;
  for (bool first = true;; first = false) {
    // The socket is tried after the clock is read, so a thread that was kept from running does not
    // blame the server.
    const bool late = !first && HasPassed(deadline);
    if (!first) {
      TAMIS_ASSIGN_OR_RETURN(const size_t received, Receive(link, request.commands(), replies));
      if (unsent.empty() && replies.size() == request.commands()) return {};
      moved += received;
    }
    if (!unsent.empty()) {
      const ssize_t sent = send(link.socket.fd(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
      if (sent >= 0) {
        unsent.remove_prefix(static_cast<size_t>(sent));
        moved += static_cast<size_t>(sent);
      } else if (const int number = errno; number != EAGAIN && number != EINTR) {
        // The server may have said why it hung up.
        std::ignore = Receive(link, request.commands(), replies);
        return Failure(StatusCode::kIoError, "cannot send: " + ErrorText(number));
      }
    }
    if (first || moved >= kProgressBytes) {
      moved = 0;
      deadline = DeadlineIn(options_.timeout);
    } else if (late) {
      timed_out_ = true;
      return Failure(StatusCode::kIoError, NoAnswerIn(options_.timeout));
    }
    if (unsent.empty()) {
      link.socket.Await(POLLIN, deadline);
    } else {
      // poll reports room only when much of the send buffer is free, so wake up early to try a
      // send.
      const auto slice = std::chrono::microseconds(options_.timeout) / 4;
      link.socket.Await(POLLIN | POLLOUT, std::min(deadline, DeadlineIn(slice)));
    }
  }
}

// Reads once without waiting, adds the replies that are now complete, and returns the bytes read.
Result<size_t> RedisConnection::Receive(Link& link, size_t commands, RedisReplies& replies) const {
  std::array<char, 16384> buffer;
  const ssize_t size = recv(link.socket.fd(), buffer.data(), buffer.size(), 0);
  if (size == 0) return Failure(StatusCode::kIoError, "Server closed the connection");
  if (size < 0) {
    if (errno == EAGAIN || errno == EINTR) return size_t{0};
    return Failure(StatusCode::kIoError, ErrorText(errno));
  }
  redisReader* const reader = link.reader.get();
  int outcome = redisReaderFeed(reader, buffer.data(), static_cast<size_t>(size));
  while (outcome == REDIS_OK) {
    void* parsed = nullptr;
    outcome = redisReaderGetReply(reader, &parsed);
    if (parsed == nullptr) break;
    replies.push_back(RedisReplies::value_type(static_cast<redisReply*>(parsed)));
  }
  if (outcome != REDIS_OK) return Failure(StatusCode::kIoError, reader->errstr);
  if (replies.size() > commands) {
    return Failure(StatusCode::kIoError, "there are more replies than commands");
  }
  return static_cast<size_t>(size);
}

}  // namespace tamis::internal
