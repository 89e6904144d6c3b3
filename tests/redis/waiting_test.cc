// No call waits for ever: not under signals, not behind other threads, and not after a fork.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <netdb.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <future>
#include <latch>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "tests/redis/fixture.h"
#include "tests/redis/relay.h"

namespace tamis::test {
namespace {

using std::chrono::milliseconds;

// A call that has not returned by then hangs. A test that passes never waits for it.
constexpr std::chrono::seconds kHang(20);

constexpr const char* kSlowName = "slow.invalid";
std::atomic<bool> resolver_stuck = false;
std::atomic<int> slow_lookups = 0;

// Signals the thread that makes it, every few milliseconds, as a profiler's timer does.
class Ticker {
 public:
  Ticker() {
    struct sigaction action = {};
    action.sa_handler = [](int) {};
    action.sa_flags = SA_RESTART;
    sigaction(SIGUSR1, &action, nullptr);
    thread_ = std::jthread([target = pthread_self()](const std::stop_token& stop) {
      const auto end = std::chrono::steady_clock::now() + kHang;
      while (!stop.stop_requested()) {
        ASSERT_TRUE(std::chrono::steady_clock::now() < end) << "the call hangs";
        pthread_kill(target, SIGUSR1);
        std::this_thread::sleep_for(milliseconds(2));
      }
    });
  }

 private:
  std::jthread thread_;
};

class RedisWaiting : public RedisFixture {
 protected:
  RedisBloomFilter OpenWithTimeout(milliseconds timeout) {
    options_.timeout = timeout;
    return Patiently([this] { return RedisBloomFilter::Open(options_); });
  }

  // Each thread that waits out a time-out of its own makes a connection of its own.
  void ExpectThreadsFailTogether(const std::function<Status()>& call,
                                 const std::function<void()>& stall,
                                 const std::function<void()>& resume) const {
    constexpr int kThreads = 16;
    const int before = std::stoi(server_.Info("total_connections_received"));
    stall();
    std::latch start(kThreads);
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        start.arrive_and_wait();
        EXPECT_ERROR(call(), StatusCode::kIoError, {"no answer in 200 ms"});
      });
    }
    threads.clear();
    resume();
    EXPECT_LT(std::stoi(server_.Info("total_connections_received")) - before, kThreads - 4);
  }
};

TEST_F(RedisWaiting, AReceiveTimesOutUnderSignals) {
  Push();
  const RedisBloomFilter filter = OpenWithTimeout(milliseconds(100));
  const Ticker ticker;
  server_.Freeze();
  EXPECT_ERROR(filter.MayContain("ada"), StatusCode::kIoError, {"no answer in 100 ms"});
  server_.Signal(SIGCONT);
  EXPECT_TRUE(Patiently([&] { return filter.MayContain("ada"); }));
}

TEST_F(RedisWaiting, ASendTimesOutUnderSignals) {
  Push();
  const RedisBloomFilter filter = OpenWithTimeout(milliseconds(100));
  const Ticker ticker;
  server_.Freeze();
  // This is more than the sockets' buffers take.
  EXPECT_ERROR(filter.MultiMayContain(Numbers(0, 20'000)), StatusCode::kIoError,
               {"no answer in 100 ms"});
}

TEST_F(RedisWaiting, AConnectTimesOutUnderSignals) {
  // The kernel ignores a connection for which the queue has no room.
  const Listener full(0);
  const int queued = ConnectToLoopback(full.port());
  options_.port = full.port();
  options_.connect_timeout = options_.timeout = milliseconds(100);
  const Ticker ticker;
  EXPECT_ERROR(RedisBloomFilter::Open(options_), StatusCode::kIoError, {"no answer in 100 ms"});
  close(queued);
}

TEST_F(RedisWaiting, ANameLookupTimesOut) {
  Push();
  options_.host = kSlowName;
  options_.connect_timeout = milliseconds(50);
  const RedisBloomFilter filter = OpenWithTimeout(milliseconds(50));
  Patiently([&] { return filter.MayContain("ada"); });
  server_.Run({"CLIENT", "KILL", "TYPE", "normal"});
  slow_lookups = 0;
  resolver_stuck = true;
  const Ticker ticker;
  for (int round = 0; round < 3; ++round) {
    EXPECT_ERROR(filter.MayContain("ada"), StatusCode::kIoError, {"name", "no answer in 100 ms"});
  }
  EXPECT_LE(slow_lookups, 1) << "stuck lookups must not pile up";
  resolver_stuck = false;
  EXPECT_TRUE(Patiently([&] { return filter.MayContain("ada"); }));
}

TEST_F(RedisWaiting, AReplyThatTricklesTimesOut) {
  Push();
  Relay relay(options_.port);
  options_.port = relay.port();
  const RedisBloomFilter filter = OpenWithTimeout(milliseconds(100));
  relay.Set(1, [](Relay::Way way, size_t) {
    if (way == Relay::Way::kToClient) std::this_thread::sleep_for(milliseconds(10));
  });
  EXPECT_ERROR(filter.MayContain("ada"), StatusCode::kIoError, {"no answer in 100 ms"});
}

TEST_F(RedisWaiting, ALongTransferThatMovesGoesOnAndSoDoesAThreadBehindIt) {
  Relay relay(options_.port);
  options_.port = relay.port();
  options_.timeout = milliseconds(500);
  local_ = Must(BloomFilter::CreateWithBits(160'000'000, 3));
  local_.Add("ada");
  // The 20 MB take more than 600 ms each way.
  std::atomic<bool> pulling = false;
  const auto slowly = [&](Relay::Way way, size_t passed) {
    if (way == Relay::Way::kToClient && passed > 100'000) pulling = true;
    std::this_thread::sleep_for(milliseconds(2));
  };
  relay.Set(Relay::kLargestPiece, slowly);
  const RedisBloomFilter filter =
      Patiently([this] { return RedisBloomFilter::Push(local_, options_, kReplace); }, 20);

  EXPECT_TRUE(Patiently(
      [&]() -> Result<bool> {
        relay.Set(Relay::kLargestPiece, slowly);
        pulling = false;
        auto pull = std::async(std::launch::async, [&] { return filter.Pull(); });
        while (!pulling && pull.wait_for(milliseconds(1)) != std::future_status::ready) continue;
        const Result<bool> behind = filter.MayContain("ada");
        const Result<BloomFilter> copy = pull.get();
        if (!copy.ok()) return copy.status();
        if (!behind.ok()) return behind.status();
        return *behind && copy->MayContain("ada");
      },
      20));
  relay.Reset();
}

TEST_F(RedisWaiting, ThreadsBehindAFrozenServerFailTogether) {
  Push();
  const RedisBloomFilter filter = OpenWithTimeout(milliseconds(200));
  ExpectThreadsFailTogether([&] { return filter.MayContain("ada").status(); },
                            [this] { server_.Freeze(); }, [this] { server_.Signal(SIGCONT); });
  EXPECT_TRUE(Patiently([&] { return filter.MayContain("ada"); }));
}

TEST_F(RedisWaiting, ThreadsBehindAServerThatOnlyGreetsFailTogether) {
  Push();
  RedisBloomFilter filter = OpenWithTimeout(milliseconds(200));
  ExpectThreadsFailTogether([&] { return filter.Add("grace").status(); },
                            [this] { server_.Run({"CLIENT", "PAUSE", "600000", "WRITE"}); },
                            [this] { server_.Run({"CLIENT", "UNPAUSE"}); });
}

TEST_F(RedisWaiting, AChildForkedDuringCallsUsesAndDestroysTheFilter) {
  std::optional<RedisBloomFilter> filter = Push();
  server_.Run({"CLIENT", "PAUSE", "600000", "WRITE"});
  std::vector<std::jthread> threads;
  for (const int key : {1, 2, 3}) {
    threads.emplace_back([&filter, key] { EXPECT_TRUE(Must(filter->Add(key))); });
  }
  server_.AwaitInfo("blocked_clients:1");
  for (const bool use : {true, false}) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(kHang.count());
      const auto answers = [&filter](std::string_view key, bool expected) {
        const Result<bool> answer = filter->MayContain(key);
        return answer.ok() && *answer == expected;
      };
      const bool right = !use || (answers("ada", true) && answers("grace", false));
      filter.reset();
      _exit(right ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  server_.Run({"CLIENT", "UNPAUSE"});
}

}  // namespace
}  // namespace tamis::test

// This takes the place of the C library's function, so that no test asks a name server.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the library's are reserved
extern "C" int getaddrinfo(const char* name, const char* service, const addrinfo* hints,
                           addrinfo** found) {
  namespace test = tamis::test;
  if (name == std::string_view(test::kSlowName) && (hints->ai_flags & AI_NUMERICHOST) == 0) {
    ++test::slow_lookups;
    const auto end = std::chrono::steady_clock::now() + test::kHang;
    while (test::resolver_stuck && std::chrono::steady_clock::now() < end) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    name = "127.0.0.1";
  }
  static const auto real = reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, __func__));
  return real(name, service, hints, found);
}
