// Sockets and name lookups whose waits end at a deadline, however many signals interrupt them.
#pragma once

#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <exception>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>

namespace tamis::internal {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline DeadlineIn(std::chrono::steady_clock::duration time) {
  return std::chrono::steady_clock::now() + time;
}

inline bool HasPassed(Deadline deadline) { return std::chrono::steady_clock::now() >= deadline; }

// A non-blocking socket. A blocking one with SO_RCVTIMEO would not do, since each signal restarts
// that time-out.
class Socket {
 public:
  // On failure fd() is negative, and errno says why.
  explicit Socket(int family)
      : fd_(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() {
    if (fd_ >= 0) close(fd_);
  }

  int fd() const { return fd_; }

  // Waits for one of poll's events, or for an error on the socket. Returns false if the deadline
  // passes first.
  bool Await(short events, Deadline deadline) const {
    pollfd entry = {.fd = fd_, .events = events, .revents = 0};
    do {
      const auto left =
          std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
      if (poll(&entry, 1, static_cast<int>(std::max<int64_t>(left.count(), 0))) > 0) return true;
    } while (!HasPassed(deadline));
    return false;
  }

  // Returns 0 or an error number, which is ETIMEDOUT if the deadline passes.
  int Connect(const addrinfo& address, Deadline deadline) const {
    if (connect(fd_, address.ai_addr, address.ai_addrlen) == 0) return 0;
    if (errno != EINPROGRESS && errno != EINTR) return errno;
    if (!Await(POLLOUT, deadline)) return ETIMEDOUT;
    int error = 0;
    socklen_t size = sizeof(error);
    return getsockopt(fd_, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
  }

 private:
  const int fd_;
};

// Finds the addresses of one host. getaddrinfo has no time-out and cannot be stopped, so it gets a
// thread, which may outlive this object.
class NameLookup {
 public:
  struct Answer {
    int error = 0;  // as getaddrinfo gives it
    std::shared_ptr<const addrinfo> addresses;
  };

  NameLookup(std::string host, uint16_t port) : host_(std::move(host)), port_(port) {}

  // Returns nullopt if the deadline passes first. The next call then waits for the same lookup, so
  // that threads do not pile up behind a name server that is stuck.
  std::optional<Answer> Await(Deadline deadline) {
    if (!pending_.valid()) {
      if (Answer number = Find(host_, port_, AI_NUMERICHOST); number.error == 0) return number;
      // A process that may start no thread can still connect, within the resolver's own limits.
      if (!Start()) return Find(host_, port_, 0);
    }
    if (pending_.wait_until(deadline) != std::future_status::ready) return std::nullopt;
    return pending_.get();
  }

 private:
  // If a name has both IPv4 and IPv6 addresses, only the IPv4 ones are used, as in hiredis.
  static Answer Find(const std::string& host, uint16_t port, int flags) {
    addrinfo hints = {};
    hints.ai_flags = flags;
    hints.ai_socktype = SOCK_STREAM;
    int error = 0;
    for (const int family : {AF_INET, AF_INET6}) {
      hints.ai_family = family;
      addrinfo* found = nullptr;
      error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
      if (error == 0) return {.addresses = std::shared_ptr<addrinfo>(found, freeaddrinfo)};
    }
    return {.error = error, .addresses = nullptr};
  }

  // The thread inherits a mask that keeps the program's signals away from it.
  bool Start() {
    std::packaged_task<Answer()> task([host = host_, port = port_] { return Find(host, port, 0); });
    std::future<Answer> answer = task.get_future();
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    try {
      std::thread(std::move(task)).detach();
      pending_ = std::move(answer);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the result tells of it
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return pending_.valid();
  }

  const std::string host_;
  const uint16_t port_;
  std::future<Answer> pending_;
};

}  // namespace tamis::internal
