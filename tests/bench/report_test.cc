#include "bench/report.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/bench/bench_fixture.h"

namespace tamis::bench {
namespace {

std::string TextOf(std::string_view name, const Tally& tally) {
  return TextFormat().benchmark(
      {.name = name, .measurement = Measurement{tally, 1, Seconds(1), Seconds(1)}});
}

TEST(ResultLine, HasTheShapeThatScriptsParse) {
  EXPECT_EQ(TextOf("fillseq", {.operations = 400'000, .bytes = 5 << 20}),
            "fillseq      :       2.500 micros/op;    5.0 MB/s\n");
  EXPECT_EQ(TextOf("readrandom", {.operations = 1000, .lookups = 1000, .found = 864}),
            "readrandom   :    1000.000 micros/op; (864 of 1000 found)\n");
  EXPECT_EQ(TextOf("waitforcompaction", {.operations = 1}),
            "waitforcompaction : 1000000.000 micros/op;\n");
}

TEST(ResultLine, GivesOneThreadsTimeAndAllThreadsRate) {
  const Measurement two{{.operations = 1'000'000, .bytes = 8 << 20}, 2, Seconds(4), Seconds(2)};
  EXPECT_EQ(TextFormat().benchmark({.name = "overwrite", .measurement = two, .settle = Seconds(1)}),
            "overwrite    :       4.000 micros/op;    4.0 MB/s\n"
            "  settle:  1.000 s; 6.000 us an operation with this wait\n");
}

class Reports : public BenchFixture {};

TEST_F(Reports, PercentilesAreOfEachKindOfCall) {
  const std::string out =
      Succeed("--histogram=1 --threads=2 --batch_size=100 --benchmarks=fillseq,readseq");
  EXPECT_THAT(out, testing::ContainsRegex("latency: 20 write calls, in us: p50 [0-9.]+ p90 "));
  EXPECT_THAT(out, testing::ContainsRegex("latency: 2 seek calls.*latency: 2000 step calls"));
  EXPECT_THAT(out, testing::Not(testing::HasSubstr("get calls")));
}

TEST_F(Reports, JsonHasAnObjectOnEachLine) {
  std::istringstream out(
      Succeed("--json --statistics=1 --histogram=1 --peak_memory=1 --reads=300 "
              "--benchmarks=fillseq,flush,readrandom,crc32c,sstables"));
  std::vector<nlohmann::json> lines;
  for (std::string line; std::getline(out, line);) lines.push_back(nlohmann::json::parse(line));
  ASSERT_EQ(lines.size(), 7);
  EXPECT_EQ(lines[0]["engine"], "tamis");
  EXPECT_EQ(lines[1]["bytes"], 116'000);
  EXPECT_GT(lines[1]["written"]["log"], 116'000);
  EXPECT_EQ(lines[2]["written"]["flushes"], lines[2]["disk"]["table_bytes"]);

  nlohmann::json& read = lines[3];
  EXPECT_EQ(read["benchmark"], "readrandom");
  EXPECT_EQ(read["found"], 300);
  EXPECT_NEAR(read["micros_per_op"].get<double>(), read["seconds"].get<double>() * 1e6 / 300, 1e-6);
  EXPECT_EQ(read["per_op"]["data_reads"], 1);
  EXPECT_EQ(read["written"]["bytes"], 0);
  EXPECT_EQ(read["latency_micros"]["get"]["calls"], 300);
  EXPECT_LE(read["latency_micros"]["get"]["p50"], read["latency_micros"]["get"]["max"]);
  EXPECT_TRUE(lines[4].contains("skipped"));
  EXPECT_THAT(lines[5]["text"].get<std::string>(), testing::HasSubstr("1000 keys"));
  EXPECT_GE(lines[6]["peak_memory"], read["peak_memory"]);
}

}  // namespace
}  // namespace tamis::bench
