#include "redis/connection.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <optional>
#include <system_error>

#include "util/error.h"

namespace tamis::internal {
namespace {

timeval ToTimeval(std::chrono::milliseconds time) {
  return {.tv_sec = time.count() / 1000, .tv_usec = time.count() % 1000 * 1000};
}

// From the lines of an INFO reply. Empty if there is no such field.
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

// What a server said before it hung up in the middle of a request.
std::optional<std::string> PartingRefusal(redisContext& context) {
  void* received = nullptr;
  if (redisGetReply(&context, &received) != REDIS_OK) return std::nullopt;
  const RedisReplies::value_type reply(static_cast<redisReply*>(received));
  if (reply->type != REDIS_REPLY_ERROR) return std::nullopt;
  return ExplainRefusal(TextOf(*reply));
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

// Not by redisReconnect, which forgets the time-out, the password and the database.
Status RedisConnection::Connect() {
  for (const std::chrono::milliseconds time : {options_.connect_timeout, options_.timeout}) {
    if (time.count() < 1 || time > std::chrono::days(1)) {
      return InvalidArgument("a Redis time-out must be from 1 ms to a day, not ", time.count(),
                             " ms");
    }
  }
  context_.reset(redisConnectWithTimeout(options_.host.c_str(), options_.port,
                                         ToTimeval(options_.connect_timeout)));
  if (context_ == nullptr) return Break(0, "cannot connect: out of memory");
  if (context_->err != 0 ||
      redisSetTimeout(context_.get(), ToTimeval(options_.timeout)) != REDIS_OK) {
    return Break(0, Concat("cannot connect: ", context_->errstr));
  }
  fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
  process_ = getpid();
  Status status = Greet();
  if (!status.ok()) context_.reset();
  return status;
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
  const std::string_view info = TextOf(*replies.back());
  run_id_ = InfoField(info, "run_id");
  is_replica_ = InfoField(info, "role") == "slave";
  if (!run_id_.empty() || options_.trust_restarts) return {};
  return Failure(StatusCode::kIoError, "INFO gives no run_id, so a restart would go unnoticed");
}

Result<RedisReplies> RedisConnection::Send(const RedisRequest& request) {
  if (connected()) {
    Result<RedisReplies> replies = Exchange(request);
    if (context_ != nullptr || timed_out_) return replies;
  }
  return SendOnce(request);
}

Result<RedisReplies> RedisConnection::SendOnce(const RedisRequest& request) {
  if (!connected()) TAMIS_RETURN_IF_ERROR(Connect());
  return Exchange(request);
}

Result<RedisReplies> RedisConnection::Exchange(const RedisRequest& request) {
  for (std::string_view rest = request.bytes(); !rest.empty();) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(send(context_->fd, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) {
      const int number = errno;
      const auto refusal = number == EAGAIN ? std::nullopt : PartingRefusal(*context_);
      return Break(number,
                   refusal.value_or("cannot send: " + std::generic_category().message(number)));
    }
    rest.remove_prefix(static_cast<size_t>(sent));
  }
  RedisReplies replies;
  Status refusal;
  // Replies after a refusal are read too, or the next request would take them for its own.
  while (replies.size() < request.commands()) {
    void* received = nullptr;
    if (redisGetReply(context_.get(), &received) != REDIS_OK) {
      const Status broken = Break(context_->err == REDIS_ERR_IO ? errno : 0, context_->errstr);
      return refusal.ok() ? broken : refusal;
    }
    const redisReply& reply = *replies.emplace_back(static_cast<redisReply*>(received));
    if (reply.type != REDIS_REPLY_ERROR || !refusal.ok()) continue;
    refusal = TextOf(reply).find("WRONGTYPE") != std::string_view::npos
                  ? Failure(StatusCode::kCorruption, "it is not a Tamis filter")
                  : Failure(StatusCode::kIoError, ExplainRefusal(TextOf(reply)));
  }
  TAMIS_RETURN_IF_ERROR(refusal);
  return replies;
}

// After a time-out too, since the late reply would be taken for the next one.
Status RedisConnection::Break(int error_number, std::string_view why) {
  timed_out_ = error_number == EAGAIN;
  Status status = Failure(
      StatusCode::kIoError,
      timed_out_ ? Concat("no answer in ", options_.timeout.count(), " ms") : std::string(why));
  context_.reset();
  return status;
}

}  // namespace tamis::internal
