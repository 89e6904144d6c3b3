// What the benchmarks ask of an engine.
#include <gmock/gmock.h>

#include <algorithm>

#include "bench/folder.h"
#include "tests/bench/recording_fixture.h"

namespace tamis::bench {
namespace {

using testing::AllOf;
using testing::Gt;
using testing::HasSubstr;
using testing::Lt;

class Workloads : public RecordingFixture {};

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

TEST_F(Workloads, SomeHaveCountsOfTheirOwn) {
  EXPECT_EQ(Record("--benchmarks=fillbatch --num=2500").commits, 3);
  EXPECT_EQ(Record("--benchmarks=overwrite --writes=70").puts.size(), 70);
  EXPECT_EQ(Record("--benchmarks=readrandomsmall --reads=5000").gets.size(), 5);

  const FakeState synced = Record("--benchmarks=fillsync --num=7000");
  EXPECT_EQ(synced.puts.size(), 7);
  EXPECT_TRUE(synced.sync);
  EXPECT_FALSE(Record("--benchmarks=fillsync,overwrite").sync);

  const FakeState large = Record("--benchmarks=fill100K,readseq,readrandom --num=7000");
  EXPECT_EQ(large.puts.size(), 7);
  EXPECT_EQ(large.rows.begin()->second.size(), 100'000);
}

TEST_F(Workloads, ADurationReplacesTheCount) {
  FakeState state;
  const std::string out =
      Succeed("--num=10 --duration=0.02 --benchmarks=fillseq,overwrite,readrandom,ycsbe,readseq",
              FakeEngine::On(state));
  // Even the slowest machine does one span of 64 before it looks at the clock.
  EXPECT_GE(state.puts.size(), 10 + 64);
  EXPECT_GE(state.gets.size(), 64);
  EXPECT_THAT(out, HasSubstr(" of " + std::to_string(state.gets.size()) + " found)"));
}

TEST_F(Workloads, HotKeysAreTheLowestHundredth) {
  const FakeState state = Record("--benchmarks=fillseq,readhot");
  EXPECT_EQ(Distinct(state.gets), 10);
  EXPECT_EQ(std::ranges::max(state.gets), "0000000000000009");
}

TEST_F(Workloads, OrderedSeeksRiseOnOneIterator) {
  const FakeState state = Record("--benchmarks=fillrandom,seekordered --num=9000 --reads=90");
  EXPECT_TRUE(state.seeks.empty());
  EXPECT_GT(Distinct(state.later_seeks), 80);
  EXPECT_TRUE(std::ranges::is_sorted(state.later_seeks));
}

TEST_F(Workloads, OtherWaysToLoadGiveTheSameRows) {
  const FakeState plain = Record("--benchmarks=fillseq");
  for (const std::string fill : {"fillifabsent", "fillbulk"}) {
    const FakeState state = Record("--benchmarks=" + fill);
    EXPECT_EQ(state.rows, plain.rows);
    EXPECT_FALSE(std::ranges::is_sorted(state.puts));
  }
}

TEST_F(Workloads, ARangeDeleteIsFollowedByAGetAndAScanAcrossIt) {
  const FakeState state = Record("--benchmarks=fillseq,deleterange");
  EXPECT_EQ(state.rows.size(), 10);
  EXPECT_THAT(state.gets, testing::ElementsAre("0000000000000500"));
  EXPECT_EQ(state.steps, 10);
}

TEST_F(Workloads, NamesOfOtherToolsAreSkippedInOneLine) {
  FakeState state;
  EXPECT_THAT(
      Succeed("--benchmarks=crc32c,heapprofile,open", FakeEngine::On(state)),
      testing::ContainsRegex("\ncrc32c +: skipped[^\n]*\nheapprofile +: skipped[^\n]*\nopen"));
  EXPECT_EQ(state.opens, 2);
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
  EXPECT_THAT(out, AllOf(HasSubstr("written: 1000 bytes"), HasSubstr("written: 0 bytes")));
}

}  // namespace
}  // namespace tamis::bench
