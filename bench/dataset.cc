#include "bench/dataset.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace tamis::bench {

ValuePool::Text::Text(size_t value_size, double compression_ratio)
    : value_size_(value_size),
      piece_size_(std::clamp<size_t>(value_size, 1, 100)),
      pieces_per_value_((value_size + piece_size_ - 1) / piece_size_),
      text_((kSlices * piece_size_) + value_size, ' ') {
  if (pieces_per_value_ % kSlices == 0) ++pieces_per_value_;

  // Each piece is a few random bytes, repeated.
  const auto fresh = static_cast<size_t>(
      std::max(1.0, std::round(static_cast<double>(piece_size_) * compression_ratio)));
  std::mt19937 random(kSlices);
  for (size_t i = 0; i < text_.size(); ++i) {
    text_[i] =
        i % piece_size_ < fresh ? static_cast<char>(' ' + (random() % 95)) : text_[i - fresh];
  }
}

}  // namespace tamis::bench
