#include "bench/report.h"

#include <gtest/gtest.h>

namespace tamis::bench {
namespace {

TEST(ResultLine, HasTheShapeThatScriptsParse) {
  const Seconds second(1);
  EXPECT_EQ(ResultLine("fillseq", {{.operations = 400'000, .bytes = 5 << 20}, 1, second, second}),
            "fillseq      :       2.500 micros/op;    5.0 MB/s\n");
  EXPECT_EQ(ResultLine("readrandom", {{.operations = 1000, .found = 864}, 1, second, second}),
            "readrandom   :    1000.000 micros/op; (864 of 1000 found)\n");
  EXPECT_EQ(ResultLine("waitforcompaction", {{.operations = 1}, 1, second, second}),
            "waitforcompaction : 1000000.000 micros/op;\n");
}

TEST(ResultLine, GivesOneThreadsTimeAndAllThreadsRate) {
  const Measurement two{{.operations = 1'000'000, .bytes = 8 << 20}, 2, Seconds(4), Seconds(2)};
  EXPECT_EQ(ResultLine("overwrite", two), "overwrite    :       4.000 micros/op;    4.0 MB/s\n");
  EXPECT_EQ(SettleLine(two, Seconds(1)),
            "  settle:  1.000 s; 6.000 us an operation with this wait\n");
}

}  // namespace
}  // namespace tamis::bench
