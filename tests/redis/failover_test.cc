// A server that stops being the primary under a client that is connected to it.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/redis/fixture.h"
#include "tests/redis/relay.h"

namespace tamis::test {
namespace {

class RedisFailover : public RedisFixture {
 protected:
  // Its new primary never answers, so it keeps what it has, as a replica that lags does.
  void Demote() const { server_.Run({"REPLICAOF", "127.0.0.1", std::to_string(silent_.port())}); }
  void Promote() const { server_.Run({"REPLICAOF", "NO", "ONE"}); }

  void Attach(const RedisServer& replica) const {
    server_.Run({"CONFIG", "SET", "repl-diskless-sync", "no"});
    replica.Run({"REPLICAOF", "127.0.0.1", std::to_string(server_.options().port)});
    replica.AwaitInfo("master_link_status:up");
    server_.AwaitInfo("state=online");
  }

  RedisOptions Trusting(uint16_t port) const {
    RedisOptions options = options_;
    options.port = port;
    options.trust_restarts = true;
    return options;
  }

  RedisBloomFilter OpenThroughRelay() const {
    RedisOptions options = options_;
    options.port = relay_.port();
    return Must(RedisBloomFilter::Open(options));
  }

  // In the next batch, `first` runs before the server sees any of it, and `second` when the server
  // has run one `command` and has not yet seen the last.
  void Interrupt(const std::string& command, const std::function<void()>& first,
                 const std::function<void()>& second) {
    server_.Run({"CONFIG", "RESETSTAT"});
    relay_.Set(4096, [=, this, done = false](Relay::Way way, size_t passed) mutable {
      if (way != Relay::Way::kToServer) return;
      if (passed == 0) first();
      if (passed < 200'000 || std::exchange(done, true)) return;
      server_.AwaitInfo("cmdstat_" + command + ":");
      second();
    });
  }

  const std::vector<int> batch_ = Numbers(0, 2000);
  const Listener silent_{16};
  Relay relay_{options_.port};
};

TEST_F(RedisFailover, TheOldPrimaryDoesNotDenyAKeyOfTheNew) {
  const RedisServer heir;
  const RedisBloomFilter strict = Push();
  RedisBloomFilter trusting = Must(RedisBloomFilter::Open(Trusting(relay_.port())));
  Attach(heir);
  server_.Run({"FAILOVER"});
  heir.AwaitInfo("role:master");
  server_.AwaitInfo("master_failover_state:no-failover");
  Demote();
  ASSERT_OK(Must(RedisBloomFilter::Open(Trusting(heir.options().port))).Add("grace"));

  EXPECT_ERROR(strict.MayContain("grace"), StatusCode::kConflict, {"replica"});
  EXPECT_ERROR(trusting.MayContain("grace"), StatusCode::kConflict, {"replica"});
  EXPECT_ERROR(trusting.MayContain("grace"), StatusCode::kConflict, {"replica"});
  EXPECT_ERROR(trusting.Add("alan"), StatusCode::kIoError, {"READONLY"});
  relay_.PointAt(heir.options().port);
  EXPECT_TRUE(Must(trusting.MayContain("grace")));
}

TEST_F(RedisFailover, EveryCallFailsUntilTheServerIsThePrimaryAgain) {
  server_.Run({"CONFIG", "SET", "replica-read-only", "no"});
  for (const bool trust : {false, true}) {
    SCOPED_TRACE(trust);
    options_.trust_restarts = trust;
    RedisBloomFilter filter = Push();
    Demote();
    EXPECT_ERROR(filter.MayContain("grace"), StatusCode::kConflict, {"replica", key_});
    EXPECT_ERROR(filter.MultiMayContain(batch_), StatusCode::kConflict, {"replica"});
    EXPECT_ERROR(filter.Pull(), StatusCode::kConflict, {"replica"});
    EXPECT_ERROR(filter.Add("alan"), StatusCode::kConflict, {"replica"});
    EXPECT_ERROR(filter.MultiAdd(Numbers(0, 300)), StatusCode::kConflict, {"replica"});
    Promote();
    EXPECT_TRUE(Must(filter.Add("edsger")));
    EXPECT_FALSE(Must(filter.MayContain("grace")));
    EXPECT_TRUE(Must(filter.Pull()).MayContain("edsger"));
  }
}

TEST_F(RedisFailover, ADemotionWithinABatchFailsIt) {
  Push();
  const RedisBloomFilter filter = OpenThroughRelay();
  Interrupt("bitfield_ro", [] {}, [this] { Demote(); });
  EXPECT_ERROR(filter.MultiMayContain(batch_), StatusCode::kConflict, {"replica"});
}

TEST_F(RedisFailover, ADemotionWithinAPushFailsIt) {
  server_.Run({"CONFIG", "SET", "replica-read-only", "no"});
  options_.port = relay_.port();
  local_ = Must(BloomFilter::CreateWithBits(4'000'000, 3));
  Interrupt("exists", [] {}, [this] { Demote(); });
  EXPECT_ERROR(RedisBloomFilter::Push(local_, options_), StatusCode::kConflict, {"replica"});
}

TEST_F(RedisFailover, WhatAReplicaAnsweredIsDroppedThoughItIsPromotedWithinTheBatch) {
  server_.Run({"CONFIG", "SET", "replica-read-only", "no"});
  RedisBloomFilter direct = Push();
  RedisBloomFilter filter = OpenThroughRelay();
  const auto catch_up = [&] {
    Promote();
    EXPECT_OK(direct.Add(batch_[0]));
  };
  Interrupt("bitfield_ro", [this] { Demote(); }, catch_up);
  EXPECT_TRUE(Must(filter.MultiMayContain(batch_))[0]);

  Interrupt("eval", [this] { Demote(); }, [this] { Promote(); });
  EXPECT_ERROR(filter.MultiAdd(batch_), StatusCode::kConflict, {"replica"});
  relay_.Reset();
}

TEST_F(RedisFailover, APrimaryThatGainsAReplicaGoesOn) {
  const RedisServer replica;
  const RedisBloomFilter direct = Push();
  RedisBloomFilter filter = OpenThroughRelay();
  Interrupt("eval", [] {}, [&] { Attach(replica); });
  EXPECT_EQ(Must(filter.MultiAdd(batch_)), local_.MultiAdd(batch_));
  relay_.Reset();
  EXPECT_EQ(Must(direct.MultiMayContain(Numbers(1900, 200))),
            local_.MultiMayContain(Numbers(1900, 200)));
}

TEST_F(RedisFailover, AReplicaIsOpenedOnlyOnTrust) {
  Push();
  Demote();
  EXPECT_ERROR(RedisBloomFilter::Open(options_), StatusCode::kConflict);
  const RedisBloomFilter filter = Must(RedisBloomFilter::Open(Trusting(options_.port)));
  EXPECT_TRUE(Must(filter.MayContain("ada")));
  EXPECT_FALSE(Must(filter.MayContain("grace")));
  EXPECT_TRUE(Must(filter.Pull()).MayContain("ada"));
}

TEST_F(RedisFailover, AUserWhoMayOnlyReadSeesItToo) {
  Push();
  server_.Run(
      {"ACL", "SETUSER", "app", "on", ">secret", "~" + key_, "+info", "+getrange", "+bitfield_ro"});
  options_.user = "app";
  options_.password = "secret";
  const RedisBloomFilter filter = Must(RedisBloomFilter::Open(options_));
  EXPECT_FALSE(Must(filter.MayContain("grace")));
  Demote();
  EXPECT_ERROR(filter.MayContain("grace"), StatusCode::kConflict, {"replica"});
}

}  // namespace
}  // namespace tamis::test
