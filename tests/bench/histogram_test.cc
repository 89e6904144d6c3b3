#include "bench/histogram.h"

#include <gtest/gtest.h>

namespace tamis::bench {
namespace {

using std::chrono::nanoseconds;

TEST(Histogram, RoundsUpByLessThanOnePartIn64) {
  for (int64_t value = 0; value < INT64_MAX / 2; value += 1 + (value / 37)) {
    Histogram histogram;
    histogram.Add(nanoseconds(value));
    histogram.Add(nanoseconds(INT64_MAX));
    ASSERT_GE(histogram.Quantile(0.5).count(), value);
    ASSERT_LE(histogram.Quantile(0.5).count(), value + (value / 64));
  }
}

TEST(Histogram, FindsTheTailOfMergedSamples) {
  Histogram quick;
  for (int i = 0; i < 999; ++i) quick.Add(nanoseconds(100));
  Histogram all;
  all.Add(nanoseconds(1'234'567));
  all.Merge(quick);
  EXPECT_EQ(all.count(), 1000);
  EXPECT_EQ(all.Quantile(0.999).count(), 100);
  EXPECT_EQ(all.Quantile(0.9999).count(), 1'234'567);
  EXPECT_EQ(all.Quantile(1).count(), 1'234'567);
}

}  // namespace
}  // namespace tamis::bench
