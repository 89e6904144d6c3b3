#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

namespace tamis::bench {

// Calls `use` with spans that together hold `count` results of `draw`, each a whole number of
// groups but for the last. Drawing a few thousand at a time takes little memory, and few enough
// readings of the clock that it can be left out of a measurement. Returns the time spent drawing.
template <class Draw>
std::chrono::steady_clock::duration Feed(uint64_t count, size_t group, Draw draw, auto use) {
  using Clock = std::chrono::steady_clock;
  using Item = std::invoke_result_t<Draw&>;
  constexpr size_t kItems = 4096;

  std::vector<Item> buffer(std::min<uint64_t>(count, std::max(group, kItems / group * group)));
  Clock::duration drawing{};
  while (count > 0) {
    const Clock::time_point start = Clock::now();
    const std::span<Item> items = std::span(buffer).first(std::min<uint64_t>(count, buffer.size()));
    for (Item& item : items) item = draw();
    count -= items.size();
    drawing += Clock::now() - start;
    use(std::span<const Item>(items));
  }
  return drawing;
}

}  // namespace tamis::bench
