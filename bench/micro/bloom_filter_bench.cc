// BloomFilter against Debian's libbloom: 10 million keys of 16 digits, at a rate of 1%. Both are
// called through their libraries, and every answer is counted and checked.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <benchmark/benchmark.h>
#include <bloom.h>

#include "tamis/bloom_filter.h"

namespace tamis {
namespace {

constexpr size_t kKeys = 10'000'000;
constexpr size_t kKeySize = 16;
constexpr double kRate = 0.01;
constexpr size_t kBatch = 1000;

enum class Asked : uint8_t { kStored, kAbsent };

// Even numbers are stored and odd ones absent. Hashing makes their order random to a filter.
std::string MakeKeys(size_t first) {
  std::string text(kKeys * kKeySize, '0');
  for (size_t i = 0; i < kKeys; ++i) {
    const std::string digits = std::to_string(first + 2 * i);
    digits.copy(text.data() + (i + 1) * kKeySize - digits.size(), digits.size());
  }
  return text;
}

const std::string& Keys(Asked asked) {
  static const std::string stored = MakeKeys(0);
  static const std::string absent = MakeKeys(1);
  return asked == Asked::kStored ? stored : absent;
}

size_t CountKeys(Asked asked, const auto& passes) {
  const char* const text = Keys(asked).data();
  size_t count = 0;
  for (size_t i = 0; i < kKeys; ++i) {
    count += static_cast<size_t>(passes(std::string_view(text + i * kKeySize, kKeySize)));
  }
  return count;
}

class Libbloom {
 public:
  Libbloom() { bloom_init(&filter_, kKeys, kRate); }
  Libbloom(const Libbloom&) = delete;
  Libbloom& operator=(const Libbloom&) = delete;
  ~Libbloom() { bloom_free(&filter_); }

  size_t AddAll() {
    return CountKeys(Asked::kStored, [this](std::string_view key) {
      return bloom_add(&filter_, key.data(), static_cast<int>(key.size())) == 0;
    });
  }
  size_t CheckAll(Asked asked) {
    return CountKeys(asked, [this](std::string_view key) {
      return bloom_check(&filter_, key.data(), static_cast<int>(key.size())) == 1;
    });
  }

 private:
  bloom filter_{};
};

class Tamis {
 public:
  size_t AddAll() {
    return CountKeys(Asked::kStored, [this](std::string_view key) { return filter_.Add(key); });
  }
  size_t CheckAll(Asked asked) {
    return CountKeys(asked, [this](std::string_view key) { return filter_.MayContain(key); });
  }

 private:
  BloomFilter filter_ = BloomFilter::Create(kKeys, kRate).value();
};

class TamisBatched {
 public:
  size_t AddAll() {
    return CountBatches(Asked::kStored,
                        [this](const auto& keys) { return filter_.MultiAdd(keys); });
  }
  size_t CheckAll(Asked asked) {
    return CountBatches(asked, [this](const auto& keys) { return filter_.MultiMayContain(keys); });
  }

 private:
  static size_t CountBatches(Asked asked, const auto& answer) {
    const char* const text = Keys(asked).data();
    std::vector<std::string_view> batch(kBatch);
    size_t count = 0;
    for (size_t next = 0; next < kKeys;) {
      for (std::string_view& key : batch) key = {text + next++ * kKeySize, kKeySize};
      count += static_cast<size_t>(std::ranges::count(answer(batch), true));
    }
    return count;
  }

  BloomFilter filter_ = BloomFilter::Create(kKeys, kRate).value();
};

template <class Filter>
void Check(benchmark::State& state, Asked asked) {
  Filter filter;
  filter.AddAll();
  size_t maybes = filter.CheckAll(asked);
  while (state.KeepRunningBatch(kKeys)) maybes = filter.CheckAll(asked);
  state.counters["maybe"] = static_cast<double>(maybes) / kKeys;
  if (asked == Asked::kStored ? maybes != kKeys : maybes > kKeys / 80) {
    state.SkipWithError("wrong answers");
  }
}

template <class Filter>
void CheckStored(benchmark::State& state) {
  Check<Filter>(state, Asked::kStored);
}

template <class Filter>
void CheckAbsent(benchmark::State& state) {
  Check<Filter>(state, Asked::kAbsent);
}

template <class Filter>
void Add(benchmark::State& state) {
  Keys(Asked::kStored);
  while (state.KeepRunningBatch(kKeys)) {
    if (Filter().AddAll() < kKeys - kKeys / 100) state.SkipWithError("too few keys were new");
  }
}

BENCHMARK(CheckStored<Libbloom>);
BENCHMARK(CheckStored<Tamis>);
BENCHMARK(CheckStored<TamisBatched>);
BENCHMARK(CheckAbsent<Libbloom>);
BENCHMARK(CheckAbsent<Tamis>);
BENCHMARK(CheckAbsent<TamisBatched>);
BENCHMARK(Add<Libbloom>);
BENCHMARK(Add<Tamis>);
BENCHMARK(Add<TamisBatched>);

}  // namespace
}  // namespace tamis

BENCHMARK_MAIN();
