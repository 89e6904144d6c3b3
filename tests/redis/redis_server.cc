#include "tests/redis/redis_server.h"

#include <arpa/inet.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <memory>
#include <stdexcept>
#include <thread>

#include <hiredis.h>

namespace tamis::test {

// With SO_REUSEADDR, the server may listen on a port to which an idle socket is bound.
RedisServer::RedisServer() : reservation_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address = {};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof(address);
  const int on = 1;
  if (bind(reservation_, reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      getsockname(reservation_, reinterpret_cast<sockaddr*>(&address), &size) != 0 ||
      setsockopt(reservation_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0) {
    throw std::runtime_error("cannot reserve a port");
  }
  port_ = ntohs(address.sin_port);
  Start();
}

RedisServer::~RedisServer() {
  Kill();
  close(reservation_);
}

void RedisServer::Start(const std::vector<std::string>& flags) {
  std::vector<std::string> words = {"setpriv",
                                    "--pdeathsig=KILL",
                                    "redis-server",
                                    "--bind",
                                    "127.0.0.1",
                                    "--port",
                                    std::to_string(port_),
                                    "--dir",
                                    dir_.path(),
                                    "--logfile",
                                    "log",
                                    "--save",
                                    ""};
  words.insert(words.end(), flags.begin(), flags.end());
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  if (posix_spawnp(&id_, arguments[0], nullptr, nullptr, arguments.data(), environ) != 0) {
    throw std::runtime_error("cannot run setpriv");
  }
  while (!TryRun({"DBSIZE"})) {
    if (waitpid(id_, nullptr, WNOHANG) != 0) {
      id_ = 0;
      throw std::runtime_error("redis-server did not start");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

void RedisServer::Kill() {
  if (id_ == 0) return;
  Signal(SIGKILL);
  waitpid(id_, nullptr, 0);
  id_ = 0;
}

void RedisServer::Signal(int number) const {
  if (id_ != 0) kill(id_, number);
}

void RedisServer::Freeze() const {
  Signal(SIGSTOP);
  if (waitpid(id_, nullptr, WUNTRACED) != id_) throw std::runtime_error("cannot stop redis-server");
}

std::string RedisServer::Info(const std::string& name) const {
  const std::string info = Run({"INFO"});
  const std::string line = info.substr(info.find("\n" + name + ":"));
  return line.substr(name.size() + 2, line.find('\r') - name.size() - 2);
}

void RedisServer::AwaitInfo(const std::string& text) const {
  const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (TryRun({"INFO", "all"}).value_or("").find(text) == std::string::npos) {
    if (std::chrono::steady_clock::now() > end) throw std::runtime_error("INFO never had " + text);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

std::string RedisServer::Run(const std::vector<std::string>& command) const {
  const std::optional<std::string> reply = TryRun(command);
  if (!reply) throw std::runtime_error("redis-server refused " + command[0]);
  return *reply;
}

std::optional<std::string> RedisServer::TryRun(const std::vector<std::string>& command) const {
  const std::unique_ptr<redisContext, decltype(&redisFree)> context(
      redisConnect("127.0.0.1", port_), redisFree);
  if (context->err != 0) return std::nullopt;
  std::vector<const char*> words;
  std::vector<size_t> sizes;
  for (const std::string& word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  const std::unique_ptr<redisReply, decltype(&freeReplyObject)> reply(
      static_cast<redisReply*>(redisCommandArgv(context.get(), static_cast<int>(words.size()),
                                                words.data(), sizes.data())),
      freeReplyObject);
  if (reply == nullptr || reply->type == REDIS_REPLY_ERROR) return std::nullopt;
  if (reply->type == REDIS_REPLY_INTEGER) return std::to_string(reply->integer);
  return reply->str == nullptr ? "" : std::string(reply->str, reply->len);
}

}  // namespace tamis::test
