#include "tests/redis/relay.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <string>
#include <utility>

namespace tamis::test {
namespace {

sockaddr_in Loopback(uint16_t port) {
  sockaddr_in address = {};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(port);
  return address;
}

}  // namespace

// The buffer is small, so that a sender feels a slow reader.
Listener::Listener(int backlog) : fd_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof(address);
  const int buffer = 128 * 1024;
  if (setsockopt(fd_, SOL_SOCKET, SO_RCVBUF, &buffer, sizeof(buffer)) != 0 ||
      bind(fd_, reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      getsockname(fd_, reinterpret_cast<sockaddr*>(&address), &size) != 0 ||
      listen(fd_, backlog) != 0) {
    throw std::runtime_error("cannot listen");
  }
  port_ = ntohs(address.sin_port);
}

Listener::~Listener() { close(fd_); }

int ConnectToLoopback(uint16_t port) {
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address = Loopback(port);
  if (connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0) return fd;
  close(fd);
  return -1;
}

Relay::Relay(uint16_t server_port)
    : server_port_(server_port), thread_([this](const std::stop_token& stop) { Serve(stop); }) {}

void Relay::Set(size_t piece_size, Hook hook) {
  const internal::MutexLock lock(mutex_);
  piece_size_ = piece_size;
  hook_ = std::move(hook);
  to_server_ = to_client_ = 0;
}

void Relay::Serve(const std::stop_token& stop) {
  std::array<pollfd, 3> sockets = {{{listener_.fd(), POLLIN, 0}, {-1, POLLIN, 0}, {-1, POLLIN, 0}}};
  auto& [door, client, server] = sockets;
  const auto hang_up = [&sockets] {
    for (pollfd* const end : {&sockets[1], &sockets[2]}) {
      if (end->fd >= 0) close(std::exchange(end->fd, -1));
    }
  };
  while (!stop.stop_requested()) {
    if (poll(sockets.data(), sockets.size(), 10) <= 0) continue;
    if (door.revents != 0) {
      hang_up();
      client.fd = accept4(door.fd, nullptr, nullptr, SOCK_CLOEXEC);
      server.fd = ConnectToLoopback(server_port_);
      const int on = 1;
      for (const int fd : {client.fd, server.fd}) {
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
      }
    } else if ((client.revents != 0 && !Pass(Way::kToServer, client.fd, server.fd)) ||
               (server.revents != 0 && !Pass(Way::kToClient, server.fd, client.fd))) {
      hang_up();
    }
  }
  hang_up();
}

bool Relay::Pass(Way way, int from, int to) {
  std::string piece;
  {
    const internal::MutexLock lock(mutex_);
    piece.resize(piece_size_);
    const ssize_t size = recv(from, piece.data(), piece.size(), 0);
    if (size <= 0) return false;
    piece.resize(static_cast<size_t>(size));
    size_t& passed = way == Way::kToServer ? to_server_ : to_client_;
    if (hook_) hook_(way, passed);
    passed += piece.size();
  }
  return std::cmp_equal(send(to, piece.data(), piece.size(), MSG_NOSIGNAL), piece.size());
}

}  // namespace tamis::test
