#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <thread>

#include "util/mutex.h"

namespace tamis::test {

// A listening socket on a free loopback port. Failure is thrown.
class Listener {
 public:
  explicit Listener(int backlog);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  int fd() const { return fd_; }
  uint16_t port() const { return port_; }

 private:
  int fd_;
  uint16_t port_ = 0;
};

// A socket that the caller closes, or -1.
int ConnectToLoopback(uint16_t port);

// Stands between a client and a server, so that a test can slow the bytes or act between them. It
// serves one connection at a time.
class Relay {
 public:
  enum class Way : uint8_t { kToServer, kToClient };
  // It is called before each piece is passed on, with the bytes that have gone that way since Set.
  using Hook = std::function<void(Way way, size_t passed)>;

  explicit Relay(uint16_t server_port);

  void Set(size_t piece_size, Hook hook) TAMIS_EXCLUDES(mutex_);
  void Reset() { Set(kLargestPiece, nullptr); }
  // Later connections go there, as when an address is moved to another machine.
  void PointAt(uint16_t server_port) { server_port_ = server_port; }

  uint16_t port() const { return listener_.port(); }

  static constexpr size_t kLargestPiece = 65536;

 private:
  void Serve(const std::stop_token& stop);
  bool Pass(Way way, int from, int to) TAMIS_EXCLUDES(mutex_);

  const Listener listener_{16};
  std::atomic<uint16_t> server_port_;
  internal::Mutex mutex_;
  size_t piece_size_ TAMIS_GUARDED_BY(mutex_) = kLargestPiece;
  Hook hook_ TAMIS_GUARDED_BY(mutex_);
  size_t to_server_ TAMIS_GUARDED_BY(mutex_) = 0;
  size_t to_client_ TAMIS_GUARDED_BY(mutex_) = 0;
  std::jthread thread_;
};

}  // namespace tamis::test
