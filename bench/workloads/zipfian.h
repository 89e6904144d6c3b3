#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>

namespace tamis::bench {

// Draws a rank r below `size`, with a chance in proportion to 1 / (r + 1)^0.99 as in YCSB. This is
// rejection-inversion (Hörmann and Derflinger, 1996), which is exact and needs no table or sum.
class Zipfian {
 public:
  static constexpr double kExponent = 0.99;

  explicit Zipfian(uint32_t size) : size_(size), area_(Area(1.5) - 1, Area(size_ + 0.5)) {}

  uint32_t operator()(std::mt19937_64& random) {
    while (true) {
      const double area = area_(random);
      const double x = PointOf(area);
      const double k = std::clamp(std::round(x), 1.0, size_);
      if (k - x <= always_ || area >= Area(k + 0.5) - Weight(k))
        return static_cast<uint32_t>(k) - 1;
    }
  }

 private:
  static double Weight(double x) { return std::pow(x, -kExponent); }
  // The integral of Weight, and its inverse.
  static double Area(double x) { return std::pow(x, 1 - kExponent) / (1 - kExponent); }
  static double PointOf(double area) {
    return std::pow(area * (1 - kExponent), 1 / (1 - kExponent));
  }

  double size_;
  std::uniform_real_distribution<double> area_;
  double always_ = 2 - PointOf(Area(2.5) - Weight(2));  // a point this near its rank is accepted
};

}  // namespace tamis::bench
