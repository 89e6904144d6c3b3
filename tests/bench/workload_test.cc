// What the benchmarks ask of an engine.
#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "bench/folder.h"
#include "tests/bench/bench_fixture.h"
#include "tests/bench/fake_engine.h"

namespace tamis::bench {
namespace {

using testing::AllOf;
using testing::Gt;
using testing::HasSubstr;
using testing::Lt;

size_t Distinct(const std::vector<std::string>& keys) {
  return std::set(keys.begin(), keys.end()).size();
}

class Workloads : public BenchFixture {
 protected:
  FakeState Record(const std::string& flags) {
    FakeState state;
    std::filesystem::remove_all(db());
    Succeed(flags, FakeEngine::On(state));
    return state;
  }
};

TEST_F(Workloads, FillsPutTheKeysThatTheyName) {
  const FakeState ordered = Record("--benchmarks=fillseq");
  EXPECT_EQ(Distinct(ordered.puts), 1000);
  EXPECT_TRUE(std::ranges::is_sorted(ordered.puts));

  const FakeState shuffled = Record("--benchmarks=filluniquerandom");
  EXPECT_EQ(shuffled.puts.size(), 1000);
  EXPECT_EQ(shuffled.rows, ordered.rows);
  EXPECT_FALSE(std::ranges::is_sorted(shuffled.puts));

  const FakeState drawn = Record("--benchmarks=fillrandom");
  EXPECT_EQ(drawn.puts.size(), 1000);
  EXPECT_THAT(drawn.rows.size(), AllOf(Gt(590), Lt(670)));
}

TEST_F(Workloads, TheSeedAloneChoosesTheKeys) {
  const FakeState first = Record("--benchmarks=fillrandom --seed=1");
  EXPECT_EQ(Record("--benchmarks=fillrandom --seed=1 --bloom_bits=5").puts, first.puts);
  EXPECT_NE(Record("--benchmarks=fillrandom --seed=2").puts, first.puts);
}

TEST_F(Workloads, ALaterProcessDoesNotReplayTheFill) {
  FakeState state = Record("--benchmarks=fillrandom");
  Succeed("--use_existing_db=1 --benchmarks=readrandom", FakeEngine::On(state));
  EXPECT_THAT(std::ranges::count_if(state.gets,
                                    [&](const std::string& k) { return state.rows.contains(k); }),
              AllOf(Gt(560), Lt(700)));

  for (int run = 0; run < 2; ++run) {
    const size_t before = state.rows.size();
    Succeed("--use_existing_db=1 --benchmarks=overwrite", FakeEngine::On(state));
    EXPECT_GT(state.rows.size(), before);
  }
}

TEST_F(Workloads, AbsentKeysAreDistinctAndLieBetweenStoredOnes) {
  for (const size_t reads : {5U, 20U, 10'000U}) {
    const FakeState state = Record("--num=20 --benchmarks=fillrandom,deleterandom,readmissing " +
                                   ("--reads=" + std::to_string(reads)));
    EXPECT_EQ(Distinct(state.gets), reads);
    EXPECT_GT(std::ranges::min(state.gets), state.rows.begin()->first);
    EXPECT_LT(std::ranges::max(state.gets), state.rows.rbegin()->first);
  }
}

TEST_F(Workloads, FewAbsentKeysStillSpanTheRange) {
  const FakeState state = Record("--benchmarks=fillseq,readmissing --reads=100");
  EXPECT_LT(std::ranges::min(state.gets), "0000000000000100");
  EXPECT_GT(std::ranges::max(state.gets), "0000000000000900");
}

TEST_F(Workloads, CountsFollowTheFlags) {
  EXPECT_EQ(Record("--benchmarks=fillseq").commits, 0);
  EXPECT_EQ(Record("--benchmarks=fillseq,deleteseq --batch_size=300").commits, 8);
  EXPECT_EQ(Record("--benchmarks=fillseq,readseq --reads=10").steps, 9);
  EXPECT_EQ(Record("--benchmarks=fillseq,seekrandom --reads=3 --seek_nexts=4").steps, 12);
}

TEST_F(Workloads, OnlyTheLastBatchIsShort) {
  EXPECT_EQ(Record("--benchmarks=fillseq --num=10000 --batch_size=3000").commits, 4);
  for (const std::string read : {"multireadrandom", "multireadmissing"}) {
    const std::string flags = "--benchmarks=fillseq," + read + " --reads=10000 --batch_size=";
    EXPECT_THAT(Record(flags + "3000").multigets, testing::ElementsAre(3000, 3000, 3000, 1000));
    EXPECT_THAT(Record(flags + "7000").multigets, testing::ElementsAre(7000, 3000));
    EXPECT_THAT(Record(flags + "20000").multigets, testing::ElementsAre(10000));
  }
  EXPECT_EQ(Distinct(Record("--benchmarks=multireadmissing --reads=5000 --batch_size=64").gets),
            5000);
}

TEST_F(Workloads, AFullDatabaseNeedsNoModelOfEachKey) {
  FakeState state = Record("--benchmarks=filluniquerandom");
  EXPECT_LT(std::filesystem::file_size(ModelFile(db())), 200);
  Succeed("--use_existing_db=1 --benchmarks=readseq,deleterandom,readseq", FakeEngine::On(state));
  EXPECT_GT(std::filesystem::file_size(ModelFile(db())), 1000);
}

TEST_F(Workloads, PeakMemoryIsReportedOnRequest) {
  EXPECT_THAT(Succeed("--benchmarks=fillseq"), testing::Not(HasSubstr("memory:")));
  EXPECT_THAT(Succeed("--benchmarks=fillseq --peak_memory=1"),
              testing::ContainsRegex("MiB at most\nPeak anonymous memory: [0-9.]+ MiB"));
}

TEST_F(Workloads, ReadsWaitForTheEngineToSettle) {
  FakeState state = Record("--benchmarks=fillseq,readrandom");
  state.settled = false;
  Succeed("--use_existing_db=1 --benchmarks=readseq", FakeEngine::On(state));
  EXPECT_EQ(state.unsettled_reads, 0);
}

TEST_F(Workloads, ReadCountsAreOfOneBenchmark) {
  FakeState state;
  const std::string out =
      Succeed("--benchmarks=fillseq,readrandom,readmissing --statistics=1", FakeEngine::On(state));
  EXPECT_THAT(out, HasSubstr("(0 of 1000 found)\n  per op:  1.00000 data reads, 7.0 bytes read"));
}

}  // namespace
}  // namespace tamis::bench
