#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <stop_token>
#include <type_traits>
#include <vector>

#include "bench/job.h"

namespace tamis::bench {

// When a job ends: at the first of these.
struct Quota {
  // The count, unless --duration replaces it.
  static Quota Of(const Settings& settings, uint64_t count) {
    if (settings.duration == 0) return {.count = count};
    return {.time = std::chrono::duration<double>(settings.duration)};
  }

  std::optional<uint64_t> count = std::nullopt;
  std::optional<std::chrono::duration<double>> time = std::nullopt;
  std::stop_token stop = {};
};

// The most items in a span, unless one group has more. They stay in the processor's cache.
inline constexpr size_t kSpanItems = 256;

// Calls `use` with spans of results of `draw`, each a whole number of groups but for the last.
// Drawing many at a time takes little memory, and few enough readings of the clock that it can be
// left out of a measurement. The tally counts the items and the time spent drawing.
template <class Draw>
Tally Feed(const Quota& quota, size_t group, Draw draw, auto use) {
  using Item = std::invoke_result_t<Draw&>;
  // A time or a signal is noticed only between spans.
  const size_t most = quota.count ? kSpanItems : 64;
  const uint64_t count = quota.count.value_or(UINT64_MAX);

  std::vector<Item> buffer(std::min<uint64_t>(count, std::max(group, most / group * group)));
  Tally tally;
  const Clock::time_point first = Clock::now();
  for (Clock::time_point start = first; tally.operations < count;) {
    const std::span<Item> items =
        std::span(buffer).first(std::min<uint64_t>(count - tally.operations, buffer.size()));
    for (Item& item : items) item = draw();
    tally.operations += items.size();
    tally.drawing += Clock::now() - start;
    use(std::span<const Item>(items));
    start = Clock::now();
    if (quota.stop.stop_requested() || (quota.time && start - first >= *quota.time)) break;
  }
  return tally;
}

// Calls `use` with each `size` items, and then with any that are left.
template <class Item>
void ForEachBatch(std::span<const Item> items, size_t size, auto use) {
  for (size_t i = 0; i < items.size(); i += size) {
    use(items.subspan(i, std::min(size, items.size() - i)));
  }
}

// Draws key numbers below `count`. A copy repeats them.
inline auto WithReplacement(const PlanContext& context, uint32_t count) {
  return [random = context.random, any = std::uniform_int_distribution<uint32_t>(
                                       0, count - 1)]() mutable { return any(random); };
}

inline auto WithReplacement(const PlanContext& context) {
  return WithReplacement(context, context.settings.num);
}

}  // namespace tamis::bench
