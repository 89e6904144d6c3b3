#include "tamis/redis_bloom_filter.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string>
#include <thread>
#include <vector>

#include "tests/redis/fixture.h"
#include "tests/redis/relay.h"
#include "tests/support/assertions.h"
#include "tests/support/files.h"

namespace tamis::test {
namespace {

class RedisFilter : public RedisFixture {
 protected:
  // Every call fails, and none changes what the server has.
  void ExpectUnusable(RedisBloomFilter& filter, StatusCode code, std::string_view cause) const {
    const std::string before = server_.Run({"DUMP", key_});
    EXPECT_ERROR(filter.MayContain("grace"), code, {cause, key_});
    EXPECT_ERROR(filter.Add("grace"), code, {cause});
    EXPECT_ERROR(filter.MultiMayContain(Numbers(0, 600)), code, {cause});
    EXPECT_ERROR(filter.MultiAdd(Numbers(0, 600)), code, {cause});
    EXPECT_ERROR(filter.Pull(), code, {cause});
    EXPECT_TRUE(server_.Run({"DUMP", key_}) == before);
  }
};

TEST_F(RedisFilter, AnswersAsTheLocalFilterAndHasItsBits) {
  const TempDir dir;
  for (const uint32_t hashes : {1U, 6U, 19U, 64U}) {
    SCOPED_TRACE(hashes);
    local_ = Must(BloomFilter::CreateWithBits(2000 * hashes, hashes));
    local_.MultiAdd(Numbers(0, 500));
    RedisBloomFilter pushed = Push();
    const RedisBloomFilter opened = Must(RedisBloomFilter::Open(options_));
    EXPECT_EQ(Must(pushed.MultiAdd(Numbers(400, 1000))), local_.MultiAdd(Numbers(400, 1000)));
    EXPECT_EQ(Must(pushed.Add("ada")), local_.Add("ada"));
    EXPECT_EQ(Must(pushed.Add(2.5)), local_.Add(2.5));
    EXPECT_TRUE(Must(opened.MayContain("ada")));
    EXPECT_TRUE(Must(opened.MayContain(2.5F)));
    EXPECT_EQ(Must(opened.MultiMayContain(Numbers(0, 2000))),
              local_.MultiMayContain(Numbers(0, 2000)));
    EXPECT_TRUE(Must(pushed.MultiAdd(Numbers(0, 0))).empty());

    ASSERT_OK(local_.Save(dir.path() / "local"));
    ASSERT_OK(Must(opened.Pull()).Save(dir.path() / "pulled"));
    EXPECT_TRUE(ReadFile(dir.path() / "local") == ReadFile(dir.path() / "pulled"));
  }
}

TEST_F(RedisFilter, ACheckOrASmallBatchIsOneCommandAndTheRoleInOneRequest) {
  const RedisBloomFilter filter = Push();
  server_.Run({"CONFIG", "RESETSTAT"});
  ASSERT_OK(filter.MayContain("ada"));
  ASSERT_OK(filter.MultiMayContain(Numbers(0, 256)));
  // The fifth is the reset.
  EXPECT_EQ(server_.Info("total_commands_processed"), "5");

  // The server has the whole of a check, while no byte of a reply has reached the client.
  Relay relay(options_.port);
  options_.port = relay.port();
  const RedisBloomFilter relayed = Must(RedisBloomFilter::Open(options_));
  bool answered = false;
  relay.Set(Relay::kLargestPiece, [&answered](Relay::Way way, size_t) {
    EXPECT_FALSE(answered && way == Relay::Way::kToServer) << "a second round trip";
    answered = way == Relay::Way::kToClient;
  });
  EXPECT_FALSE(Must(relayed.MayContain("grace")));
  relay.Reset();
  EXPECT_TRUE(answered);
}

TEST_F(RedisFilter, OfRacingAddsOneIsNew) {
  RedisBloomFilter shared = Push();
  std::atomic<int> fresh = 0;
  std::vector<std::thread> threads(4);
  for (size_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::thread([&, i] {
      RedisBloomFilter own = Must(RedisBloomFilter::Open(options_));
      for (int key = 0; key < 200; ++key) fresh += Must((i < 2 ? shared : own).Add(key)) ? 1 : 0;
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(fresh, 200);
}

TEST_F(RedisFilter, ALostKeyIsAnErrorAndStaysLost) {
  EXPECT_ERROR(RedisBloomFilter::Open(options_), StatusCode::kNotFound, {"never pushed"});
  RedisBloomFilter filter = Push();
  server_.Run({"DEL", key_});
  ExpectUnusable(filter, StatusCode::kNotFound, "deleted");

  filter = Push();
  server_.Run({"CONFIG", "SET", "maxmemory-policy", "allkeys-lru"});
  server_.Run({"CONFIG", "SET", "maxmemory", "1"});
  while (server_.Run({"DBSIZE"}) != "0") std::this_thread::yield();
  server_.Run({"CONFIG", "SET", "maxmemory", "0"});
  ExpectUnusable(filter, StatusCode::kNotFound, "evicted");
}

TEST_F(RedisFilter, AReplacedFilterIsAnErrorUntilItIsOpenedAgain) {
  RedisBloomFilter filter = Push();
  EXPECT_ERROR(RedisBloomFilter::Push(local_, options_), StatusCode::kConflict, {"already"});
  EXPECT_TRUE(Must(filter.MayContain("ada")));
  Push();
  ExpectUnusable(filter, StatusCode::kConflict, "replaced");
  filter = Must(RedisBloomFilter::Open(options_));
  EXPECT_TRUE(Must(filter.MayContain("ada")));
}

TEST_F(RedisFilter, OtherDataIsNeitherReadNorReplaced) {
  for (const std::vector<std::string>& command : std::vector<std::vector<std::string>>{
           {"SET", key_, "x"}, {"SET", key_, std::string(9000, '\xff')}, {"RPUSH", key_, "x"}}) {
    RedisBloomFilter filter = Push();
    server_.Run({"DEL", key_});
    server_.Run(command);
    const std::string before = server_.Run({"DUMP", key_});
    EXPECT_FALSE(filter.MayContain("ada").ok());
    EXPECT_FALSE(filter.Add("grace").ok());
    EXPECT_ERROR(RedisBloomFilter::Open(options_), StatusCode::kCorruption, {"not a Tamis filter"});
    EXPECT_ERROR(RedisBloomFilter::Push(local_, options_, kReplace), StatusCode::kCorruption);
    EXPECT_TRUE(server_.Run({"DUMP", key_}) == before);
    server_.Run({"DEL", key_});
  }
}

TEST_F(RedisFilter, DamageIsAnError) {
  RedisBloomFilter filter = Push();
  const std::string bytes = server_.Run({"GET", key_});
  server_.Run({"SET", key_, bytes.substr(0, bytes.size() / 2)});
  ExpectUnusable(filter, StatusCode::kCorruption, "cut short");
  EXPECT_ERROR(RedisBloomFilter::Open(options_), StatusCode::kCorruption, {"cut short"});
  for (size_t offset = 0; offset < 56; ++offset) {
    std::string flipped = bytes;
    FlipBit(flipped, offset);
    server_.Run({"SET", key_, flipped});
    EXPECT_ERROR(RedisBloomFilter::Open(options_), StatusCode::kCorruption) << offset;
  }
}

TEST_F(RedisFilter, AnOlderCopyIsNoticed) {
  RedisBloomFilter filter = Push();
  const std::string older = server_.Run({"GET", key_});
  ASSERT_OK(filter.Add("grace"));
  server_.Run({"SET", key_, older});
  ExpectUnusable(filter, StatusCode::kCorruption, "older copy");
  // The adds of a client that never saw the newer one do not hide it.
  ASSERT_OK(Must(RedisBloomFilter::Open(options_)).MultiAdd(Numbers(0, 600)));
  EXPECT_ERROR(filter.MayContain("grace"), StatusCode::kCorruption);
}

TEST_F(RedisFilter, ARestartFromASnapshotIsNoticed) {
  RedisBloomFilter filter = Push();
  server_.Run({"SAVE"});
  ASSERT_OK(filter.Add("grace"));
  server_.Kill();
  // More than a socket's buffer takes, so that a write meets the closed connection.
  EXPECT_ERROR(filter.MultiAdd(Numbers(0, 50'000)), StatusCode::kIoError, {"cannot connect"});
  EXPECT_ERROR(filter.MayContain("grace"), StatusCode::kIoError, {"cannot connect"});
  EXPECT_ERROR(RedisBloomFilter::Open(options_), StatusCode::kIoError, {"cannot connect"});

  server_.Start();
  ExpectUnusable(filter, StatusCode::kConflict, "restarted");
  EXPECT_ERROR(RedisBloomFilter::Open(options_), StatusCode::kConflict, {"restarted"});

  RedisOptions trusting = options_;
  trusting.trust_restarts = true;
  const RedisBloomFilter snapshot = Must(RedisBloomFilter::Open(trusting));
  EXPECT_TRUE(Must(snapshot.MayContain("ada")));
  EXPECT_FALSE(Must(snapshot.MayContain("grace"))) << "the wrong answer that was refused";
  Push();
  EXPECT_OK(RedisBloomFilter::Open(options_));
}

TEST_F(RedisFilter, ReconnectsAsItsUserToItsDatabase) {
  server_.Run({"ACL", "SETUSER", "app", "on", ">secret", "~*", "+@all"});
  options_.user = "app";
  options_.password = "wrong";
  EXPECT_ERROR(RedisBloomFilter::Push(local_, options_), StatusCode::kIoError, {"WRONGPASS"});
  EXPECT_EQ(server_.Run({"DBSIZE"}), "0");
  options_.password = "secret";
  options_.database = 99;
  EXPECT_ERROR(RedisBloomFilter::Push(local_, options_), StatusCode::kIoError, {"out of range"});
  options_.database = 5;
  RedisBloomFilter filter = Push();
  EXPECT_EQ(server_.Run({"DBSIZE"}), "0");
  for (int round = 0; round < 3; ++round) {
    server_.Run({"SCRIPT", "FLUSH"});
    EXPECT_EQ(server_.Run({"CLIENT", "KILL", "USER", "app"}), "1");
    EXPECT_TRUE(Must(filter.Add(round)));
    EXPECT_TRUE(Must(filter.MayContain(round)));
  }
}

TEST_F(RedisFilter, AParentAndItsChildGetTheirOwnAnswers) {
  const RedisBloomFilter filter = Push();
  server_.Run({"CONFIG", "RESETSTAT"});
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  int wrong = 0;
  for (int round = 0; round < 300; ++round) {
    const Result<bool> answer = filter.MayContain(child == 0 ? "ada" : "grace");
    if (!answer.ok() || *answer != (child == 0)) ++wrong;
  }
  if (child == 0) _exit(wrong == 0 ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(wrong, 0);
  // The child's, and the one that asks.
  EXPECT_NE(server_.Run({"INFO", "stats"}).find("total_connections_received:2\r"),
            std::string::npos);
}

TEST_F(RedisFilter, APushIsNotSentTwice) {
  server_.Run({"CLIENT", "PAUSE", "600000", "WRITE"});
  const std::jthread breaker([this] {
    while (server_.Run({"INFO", "clients"}).find("blocked_clients:1") == std::string::npos) {
      std::this_thread::yield();
    }
    server_.Run({"CLIENT", "KILL", "TYPE", "normal"});
    server_.Run({"CLIENT", "UNPAUSE"});
  });
  EXPECT_ERROR(RedisBloomFilter::Push(local_, options_, kReplace), StatusCode::kIoError);
}

TEST_F(RedisFilter, ARefusalDoesNotRepeatThePassword) {
  server_.Kill();
  server_.Start({"--rename-command", "AUTH", ""});
  options_.password = "secret";
  const Status status = RedisBloomFilter::Open(options_).status();
  EXPECT_ERROR(status, StatusCode::kIoError, {"unknown command"});
  EXPECT_EQ(status.message().find("secret"), std::string::npos) << status.message();
}

TEST_F(RedisFilter, NeedsOnlyTheCommandsThatTheManualLists) {
  server_.Run({"ACL", "SETUSER", "app", "on", ">secret", "~" + key_, "+info", "+select", "+exists",
               "+get", "+getrange", "+set", "+eval", "+setbit", "+bitfield", "+bitfield_ro"});
  options_.user = "app";
  options_.password = "secret";
  options_.database = 1;
  ASSERT_OK(Push().Add("grace"));
  EXPECT_TRUE(Must(Must(RedisBloomFilter::Open(options_)).Pull()).MayContain("grace"));
}

TEST_F(RedisFilter, ALateReplyIsNotTakenForTheNext) {
  Push();
  options_.timeout = std::chrono::milliseconds(100);
  const RedisBloomFilter filter = Patiently([&] { return RedisBloomFilter::Open(options_); });
  for (int round = 0; round < 2; ++round) {
    server_.Signal(SIGSTOP);
    // A first call may still be answered, before the signal takes effect.
    while (filter.MayContain("grace").ok()) std::this_thread::yield();
    EXPECT_ERROR(filter.MayContain("grace"), StatusCode::kIoError, {"no answer in 100 ms"});
    server_.Signal(SIGCONT);
    EXPECT_TRUE(Patiently([&] { return filter.MayContain("ada"); }));
  }
}

TEST_F(RedisFilter, AServerWithoutMemoryRefusesAddsAndStillAnswers) {
  RedisBloomFilter filter = Push();
  server_.Run({"CONFIG", "SET", "maxmemory", "1"});
  EXPECT_ERROR(filter.MultiAdd(Numbers(0, 600)), StatusCode::kIoError, {"OOM"});
  EXPECT_TRUE(Must(filter.MayContain("ada")));
}

TEST_F(RedisFilter, WhatRedisCannotHoldIsRefused) {
  const auto push = [this](Result<BloomFilter> filter) {
    return RedisBloomFilter::Push(Must(std::move(filter)), options_);
  };
  EXPECT_ERROR(push(BloomFilter::CreateGrowing(10, 0.01)), StatusCode::kInvalidArgument, {"grows"});
  EXPECT_ERROR(push(BloomFilter::CreateWithBits(kMaxRedisBloomBits + 1, 3)),
               StatusCode::kInvalidArgument, {"1 to 4294966272 bits"});
  server_.Run({"CONFIG", "SET", "proto-max-bulk-len", "1mb"});
  // A socket's buffer may take all of the first, and cannot take the second.
  for (const uint64_t bits : {9'000'000U, 200'000'000U}) {
    EXPECT_ERROR(push(BloomFilter::CreateWithBits(bits, 3)), StatusCode::kIoError,
                 {"proto-max-bulk-len"});
  }
  options_.timeout = {};
  EXPECT_ERROR(push(BloomFilter::Create(10, 0.01)), StatusCode::kInvalidArgument,
               {"1 ms to a day"});
  EXPECT_EQ(server_.Run({"DBSIZE"}), "0");
}

}  // namespace
}  // namespace tamis::test
