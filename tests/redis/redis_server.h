#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tamis/redis_bloom_filter.h"
#include "tests/support/temp_dir.h"

namespace tamis::test {

// A redis-server of the test's own, on a loopback port that stays reserved while it is down. It
// ends with this object, or with the process. Failure is thrown.
class RedisServer {
 public:
  RedisServer();
  RedisServer(const RedisServer&) = delete;
  RedisServer& operator=(const RedisServer&) = delete;
  ~RedisServer();

  // It loads the snapshot of the last SAVE, if there is one.
  void Start(const std::vector<std::string>& flags = {});
  void Kill();
  void Signal(int number) const;
  // It answers nothing from the return of this until SIGCONT.
  void Freeze() const;

  RedisOptions options() const { return {.host = "127.0.0.1", .port = port_}; }
  // The reply's text or number.
  std::string Run(const std::vector<std::string>& command) const;
  // The value of a field of INFO.
  std::string Info(const std::string& name) const;
  // Waits until INFO has the text.
  void AwaitInfo(const std::string& text) const;

 private:
  std::optional<std::string> TryRun(const std::vector<std::string>& command) const;

  TempDir dir_;
  int reservation_ = -1;
  uint16_t port_ = 0;
  pid_t id_ = 0;
};

}  // namespace tamis::test
