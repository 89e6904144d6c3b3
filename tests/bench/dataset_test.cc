#include "bench/dataset.h"

#include <gtest/gtest.h>

#include <set>

namespace tamis::bench {
namespace {

TEST(ValuePool, NeighboursAndVersionsDiffer) {
  // The last size is a whole turn of the pool.
  for (const size_t size : {16U, 100U, 250U, 203'900U}) {
    const ValuePool pool(size, 0.5);
    std::set<std::string_view> neighbours;
    std::set<std::string_view> versions;
    for (uint32_t i = 1; i <= 254; ++i) {
      neighbours.insert(pool.Value({i, Version{1}}));
      versions.insert(pool.Value({UINT32_MAX, static_cast<Version>(i)}));
    }
    EXPECT_EQ(neighbours.size(), 254) << size;
    EXPECT_EQ(versions.size(), 254) << size;
    EXPECT_EQ(versions.begin()->size(), size);
  }
}

}  // namespace
}  // namespace tamis::bench
