// The benchmarks that both read and write.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "bench/checker.h"
#include "bench/workloads/zipfian.h"
#include "tests/bench/recording_fixture.h"

namespace tamis::bench {
namespace {

TEST(Zipfian, FollowsThePowerLaw) {
  constexpr int kDraws = 200'000;
  for (const uint32_t size : {1U, 2U, 50U}) {
    Zipfian ranks(size);
    std::mt19937_64 random(size);
    std::vector<int> counts(size);
    for (int i = 0; i < kDraws; ++i) ++counts.at(ranks(random));
    double sum = 0;
    for (uint32_t rank = 1; rank <= size; ++rank) sum += std::pow(rank, -0.99);
    for (uint32_t rank = 1; rank <= size; ++rank) {
      const double expected = kDraws * std::pow(rank, -0.99) / sum;
      EXPECT_NEAR(counts[rank - 1], expected, 4.5 * std::sqrt(expected)) << rank;
    }
  }
}

class Mixes : public RecordingFixture {
 protected:
  // The calls of 4000 operations on 1000 keys.
  FakeState Mix(const std::string& flags) {
    FakeState state = Record("--reads=4000 --benchmarks=fillseq," + flags);
    state.puts.erase(state.puts.begin(), state.puts.begin() + 1000);
    return state;
  }

  static auto About(size_t count) {
    return testing::AllOf(testing::Ge(count * 8 / 10), testing::Le(count * 12 / 10));
  }

  static std::pair<std::string, size_t> Commonest(const std::vector<std::string>& keys) {
    std::map<std::string, size_t> counts;
    for (const std::string& key : keys) ++counts[key];
    return *std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; });
  }
};

TEST_F(Mixes, HaveTheirShareOfWrites) {
  const std::map<std::string, size_t> puts = {
      {"ycsba", 2000},
      {"ycsbb", 200},
      {"ycsbc", 0},
      {"readrandomwriterandom", 400},
      {"readrandomwriterandom --readwritepercent=25", 3000}};
  for (const auto& [flags, count] : puts) {
    const FakeState state = Mix(flags);
    EXPECT_THAT(state.puts.size(), About(count)) << flags;
    EXPECT_EQ(state.puts.size() + state.gets.size(), 4000) << flags;
    EXPECT_EQ(state.rows.size(), 1000) << flags;
  }
  const FakeState modified = Mix("ycsbf");
  EXPECT_EQ(modified.gets.size(), 4000);
  EXPECT_THAT(modified.puts.size(), About(2000));
}

TEST_F(Mixes, PopularKeysAreScatteredAndStayPopular) {
  const auto [key, count] = Commonest(Mix("ycsbc").gets);
  EXPECT_THAT(count, About(517));  // 4000 over the sum of 1000 weights
  EXPECT_GT(key, "0000000000000002");
  EXPECT_EQ(Commonest(Mix("ycsba").puts).first, key);
  EXPECT_LT(Commonest(Mix("readrandomwriterandom").gets).second, 20);
}

TEST_F(Mixes, InsertsAreOfNewKeysWhichDThenReads) {
  const FakeState state = Mix("ycsbd,ycsbd");
  EXPECT_THAT(state.puts.size(), About(400));
  EXPECT_EQ(state.rows.size(), 1000 + state.puts.size());
  EXPECT_GT(std::ranges::count_if(state.gets, [](const auto& key) { return key.size() > 16; }),
            std::ssize(state.gets) / 2);
}

TEST_F(Mixes, EScansUpToAHundredRows) {
  const FakeState state = Mix("ycsbe");
  EXPECT_THAT(state.puts.size(), About(200));
  EXPECT_EQ(state.seeks.size() + state.puts.size(), 4000);
  EXPECT_THAT(static_cast<size_t>(state.steps), About(state.seeks.size() * 50));
}

TEST_F(Mixes, InsertedKeysAreKnownToEveryLaterBenchmark) {
  // More inserts than there are keys.
  FakeState state = Record("--num=40 --benchmarks=fillrandom,ycsbd --reads=2000");
  Succeed(
      "--num=40 --use_existing_db=1 --seek_nexts=5 --reads=9000 "
      "--benchmarks=readseq,readmissing,deleteseq,readreverse,seekrandom,deleterange,readseq",
      FakeEngine::On(state));
  EXPECT_EQ(state.rows.size(), 10);
}

TEST(CheckedReader, ToleratesOnlyWhatOtherThreadsMayHavePut) {
  const Settings settings;
  const ValuePool values(100, 0.5);
  Model model(settings);
  model.NextVersion(false);
  model.SetAll(model.version());
  model.NextVersion(false);
  FakeState state;
  FakeClient client(state);
  KeyMaker keys(settings);
  const auto put = [&](Entry entry) { client.Put(keys.Key(entry), values.Value(entry)); };
  CheckedReader alone(client, settings, values, model, /*racing=*/false);
  CheckedReader racing(client, settings, values, model, /*racing=*/true);

  put({0, Version{1}});
  put({0, model.version(), /*twin=*/true});
  put({1, model.version()});
  EXPECT_TRUE(racing.Get(2));
  EXPECT_TRUE(racing.Scan(0, 2));
  EXPECT_THROW(alone.Get(2), WrongAnswer);
  EXPECT_THROW(alone.Scan(0, 1), WrongAnswer);

  put({1, Version{3}});
  EXPECT_THROW(racing.Get(2), WrongAnswer);
  EXPECT_THROW(racing.Scan(0, 2), WrongAnswer);
  client.Delete(keys.Key(1));
  put({2, model.version()});
  EXPECT_THROW(racing.Get(2), WrongAnswer);
  EXPECT_THROW(racing.Scan(0, 2), WrongAnswer);
}

}  // namespace
}  // namespace tamis::bench
