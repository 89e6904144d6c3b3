// What the benchmarks on counters ask of an engine, and what they catch.
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/bench/recording_fixture.h"

namespace tamis::bench {
namespace {

using testing::HasSubstr;

class Counters : public RecordingFixture {
 protected:
  // The run must pass on an honest engine, and fail on a liar.
  void ExpectCaught(Lie lie, const std::string& benchmark, const std::string& complaint) {
    const std::string flags = "--writes=20000 --benchmarks=" + benchmark;
    Record(flags);
    FakeState liar;
    liar.lie = lie;
    std::filesystem::remove_all(db());
    const Outcome outcome = Bench(flags, FakeEngine::On(liar));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("wrong answer in " + benchmark));
    EXPECT_THAT(outcome.err, HasSubstr(complaint));
  }
};

TEST_F(Counters, ATransferIsBetweenTwoAccounts) {
  const FakeState state = Record("--benchmarks=transfer --num=3 --writes=200");
  EXPECT_EQ(state.rows.size(), 3);
  EXPECT_EQ(state.transfers.size(), 200);
  EXPECT_EQ(std::set(state.transfers.begin(), state.transfers.end()).size(), 6);
  for (const auto& [from, to] : state.transfers) EXPECT_NE(from, to);
}

TEST_F(Counters, IncrementsAreOfAnyKeyOrOfOne) {
  const FakeState any = Record("--benchmarks=increment --num=20 --writes=500");
  EXPECT_EQ(any.increments.size(), 500);
  EXPECT_EQ(Distinct(any.increments), 20);

  const FakeState hot = Record("--benchmarks=incrementhot --num=20 --writes=500");
  EXPECT_EQ(hot.increments.size(), 500);
  EXPECT_EQ(Distinct(hot.increments), 1);
}

TEST_F(Counters, TheTwoGetsDifferOnlyInTheirKey) {
  const FakeState hot = Record("--benchmarks=readcounterhot --writes=300 --reads=40");
  const FakeState other = Record("--benchmarks=readcounter --writes=300 --reads=40");
  EXPECT_EQ(hot.rows, other.rows);
  ASSERT_EQ(hot.gets.size(), 40);
  ASSERT_EQ(other.gets.size(), 40);
  for (const std::string& key : hot.gets) EXPECT_EQ(std::ranges::count(hot.increments, key), 300);
  for (const std::string& key : other.gets) EXPECT_EQ(std::ranges::count(other.increments, key), 1);
}

TEST_F(Counters, WrongCountersAreCaught) {
  ExpectCaught(Lie::kLostIncrement, "increment", "counter \"0000000000000500\" is \"1000500\"");
  ExpectCaught(Lie::kLostCredit, "transfer", "counter \"0000000000000500\" is");
  ExpectCaught(Lie::kWrongSum, "increment", "the sums that increments returned");
  ExpectCaught(Lie::kEarlyEnd, "increment", "the iterator is at the end");
  ExpectCaught(Lie::kLostUpdate, "readcounterhot", "has a wrong value");
}

TEST_F(Counters, OneKeyIsTooFewForSome) {
  for (const std::string name : {"transfer", "readcounter", "readcounterhot"}) {
    const Outcome outcome = Bench("--num=1 --benchmarks=" + name);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(name + " needs a --num of 2 or more"));
    EXPECT_FALSE(std::filesystem::exists(db()));
  }
}

TEST_F(Counters, AnExistingDatabaseIsKept) {
  Succeed("--benchmarks=fillseq");
  const std::string out = Succeed("--use_existing_db=1 --benchmarks=increment,readrandom");
  EXPECT_THAT(out, HasSubstr("increment    : skipped"));
  EXPECT_THAT(out, HasSubstr("(1000 of 1000 found)"));
}

}  // namespace
}  // namespace tamis::bench
