// The inner loops of the engine, each alone. A time is for one key or row. An argument named
// `hashed` chooses db_bench's hashed keys over its decimal ones.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "bench/keys.h"
#include "db/memstore/memstore.h"
#include "table/filter_chunk.h"
#include "table/merger.h"
#include "table/page.h"
#include "util/hash.h"

namespace tamis::internal {
namespace {

using benchmark::State;
using Keys = std::vector<std::string>;

constexpr size_t kBudget = size_t{1} << 30;
constexpr size_t kMemstoreSize = size_t{64} << 20;
constexpr uint32_t kMemstoreKeys = 400'000;  // which about fill it

std::string_view Value() {
  static const std::string value(100, 'v');
  return value;
}

Keys SortedKeys(uint32_t count, bool hashed) {
  bench::Settings settings;
  settings.num = count;
  settings.key_shape = hashed ? "hashed" : "decimal";
  bench::KeyMaker maker(settings);
  Keys keys(count);
  for (uint32_t number = 0; number < count; ++number) keys[number] = maker.Key(number);
  return keys;
}

// The bytes of the copies lie in their new order, so reading them misses no cache.
Keys Shuffled(Keys keys) {
  std::ranges::shuffle(keys, std::mt19937_64(keys.size()));
  return {keys.begin(), keys.end()};
}

// Times `pass`, which handles `count` items and must say that it got them all right.
void Repeat(State& state, size_t count, auto pass) {
  bool right = true;
  while (state.KeepRunningBatch(static_cast<int64_t>(count))) right = pass() == count && right;
  if (!right) state.SkipWithError("wrong answers");
}

size_t CountIf(const auto& items, auto passes) {
  return static_cast<size_t>(std::count_if(items.begin(), items.end(), passes));
}

void HashOfKey(State& state) {
  const std::string key(static_cast<size_t>(state.range(0)), 'k');
  while (state.KeepRunning()) benchmark::DoNotOptimize(HashKey(key));
}
BENCHMARK(HashOfKey)->ArgName("bytes")->Arg(16)->Arg(64)->Arg(256);

void ChecksumOfPage(State& state) {
  const std::string page(kPageSize, 'p');
  for (uint64_t seed = 0; state.KeepRunning(); ++seed) {
    benchmark::DoNotOptimize(Checksum(page, seed));
  }
  state.SetBytesProcessed(state.iterations() * std::ssize(page));
}
BENCHMARK(ChecksumOfPage);

// One chunk fits in the processor's cache, and 256 do not.
void Probe(State& state, ChunkKind kind) {
  constexpr size_t kChunkKeys = 16'384;
  const auto chunk_count = static_cast<size_t>(state.range(0));
  const bool stored = state.range(1) != 0;
  MemoryBudget budget(kBudget);
  std::mt19937_64 random(chunk_count);
  std::vector<std::shared_ptr<FilterChunk>> chunks;
  std::vector<std::pair<const FilterChunk*, uint64_t>> probes;
  while (chunks.size() < chunk_count) {
    std::vector<uint64_t> hashes(kChunkKeys);
    for (uint64_t& hash : hashes) hash = random();
    chunks.push_back(FilterChunk::Build(hashes, {.kind = kind}, budget));
    hashes.resize(std::min(kChunkKeys, 16 * kChunkKeys / chunk_count));
    for (const uint64_t hash : hashes) {
      probes.emplace_back(chunks.back().get(), stored ? hash : random());
    }
  }
  std::ranges::shuffle(probes, random);

  size_t maybes = 0;
  while (state.KeepRunningBatch(std::ssize(probes))) {
    maybes =
        CountIf(probes, [](const auto& probe) { return probe.first->MayContain(probe.second); });
  }
  state.counters["maybe"] = static_cast<double>(maybes) / static_cast<double>(probes.size());
  if (stored ? maybes != probes.size() : maybes > probes.size() / 50) {
    state.SkipWithError("wrong answers");
  }
}
void ProbeCases(benchmark::internal::Benchmark* cases) {
  cases->ArgNames({"chunks", "stored"})->ArgsProduct({{1, 256}, {0, 1}});
}
BENCHMARK_CAPTURE(Probe, bloom, ChunkKind::kBloom)->Apply(ProbeCases);
BENCHMARK_CAPTURE(Probe, ribbon, ChunkKind::kRibbon)->Apply(ProbeCases);

std::unique_ptr<Memstore> MemstoreOf(const Keys& keys, MemoryBudget& budget) {
  auto memstore = std::make_unique<Memstore>(budget, kMemstoreSize);
  const std::string_view value = Value();
  Sequence sequence = 0;
  for (const std::string& key : keys) memstore->Add({key, value, ++sequence});
  return memstore;
}

// Includes taking and returning the memory.
void MemstoreAdd(State& state) {
  MemoryBudget budget(kBudget);
  Keys keys = SortedKeys(kMemstoreKeys, state.range(0) != 0);
  if (state.range(1) != 0) keys = Shuffled(std::move(keys));
  Repeat(state, keys.size(), [&] { return MemstoreOf(keys, budget)->keys(); });
}
BENCHMARK(MemstoreAdd)->ArgNames({"hashed", "shuffled"})->ArgsProduct({{0, 1}, {0, 1}});

void MemstoreFind(State& state) {
  MemoryBudget budget(kBudget);
  const Keys written = Shuffled(SortedKeys(kMemstoreKeys, state.range(0) != 0));
  const std::unique_ptr<Memstore> memstore = MemstoreOf(written, budget);
  const Keys asked = Shuffled(written);
  Repeat(state, asked.size(), [&] {
    return CountIf(asked, [&](const std::string& key) {
      return memstore->Find(key, kMaxSequence).row.has_value();
    });
  });
}
BENCHMARK(MemstoreFind)->ArgName("hashed")->Arg(0)->Arg(1);

// Parses one of many pages, so that branches cannot be learnt, and finds a key in it.
void PageSearch(State& state) {
  struct Search {
    std::string key;
    size_t page;
    size_t index;
  };
  std::vector<std::string> pages;
  std::vector<Search> searches;
  PageBuilder builder;
  size_t index = 0;
  for (const std::string& key : SortedKeys(8192, state.range(0) != 0)) {
    const Row row{.key = key, .value = Value()};
    if (builder.size() + PageBuilder::SizeOf(row) > kPageSize) {
      pages.emplace_back(builder.Finish());
      index = 0;
    }
    builder.Add(row);
    searches.push_back({key, pages.size(), index++});
  }
  pages.emplace_back(builder.Finish());
  std::ranges::shuffle(searches, std::mt19937_64(pages.size()));

  Repeat(state, searches.size(), [&] {
    return CountIf(searches, [&](const Search& search) {
      const std::optional<Page> page = Page::Parse(pages[search.page]);
      const std::optional<Page::Place> place = page ? page->Search(search.key) : std::nullopt;
      return place && place->equal && place->index == search.index;
    });
  });
}
BENCHMARK(PageSearch)->ArgName("hashed")->Arg(0)->Arg(1);

// Costs next to nothing, so that the merger alone is timed.
class ArrayCursor final : public Cursor {
 public:
  explicit ArrayCursor(std::vector<Row> rows) : rows_(std::move(rows)) {}

  const Row* Seek(std::string_view key) override { return MoveTo(RankOf(key)); }
  const Row* Next() override { return MoveTo(index_ + 1); }
  const Row* SeekBefore(std::optional<std::string_view> key) override {
    return MoveTo((key ? RankOf(*key) : rows_.size()) - 1);
  }
  const Row* Prev() override { return MoveTo(index_ - 1); }

 private:
  size_t RankOf(std::string_view key) const {
    return static_cast<size_t>(std::ranges::lower_bound(rows_, key, {}, &Row::key) - rows_.begin());
  }
  const Row* MoveTo(size_t index) {
    index_ = index;
    return index < rows_.size() ? &rows_[index] : nullptr;
  }

  std::vector<Row> rows_;
  size_t index_ = 0;
};

// Each key is in one run, chosen at random. A row's sequence is its place in the whole.
void Merge(State& state) {
  const Keys keys = SortedKeys(65'536, state.range(0) != 0);
  std::vector<std::vector<Row>> runs(static_cast<size_t>(state.range(1)));
  std::mt19937_64 random(runs.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    runs[random() % runs.size()].push_back({.key = keys[i], .value = Value(), .sequence = i});
  }
  Merger merger;
  for (std::vector<Row>& run : runs) merger.Add(std::make_unique<ArrayCursor>(std::move(run)));

  Repeat(state, keys.size(), [&] {
    size_t in_order = 0;
    for (merger.Seek(""); merger.row() != nullptr; merger.Advance()) {
      in_order += merger.row()->sequence == in_order ? 1U : 0U;
    }
    return in_order;
  });
}
BENCHMARK(Merge)->ArgNames({"hashed", "runs"})->ArgsProduct({{0, 1}, {1, 4, 16}});

}  // namespace
}  // namespace tamis::internal

BENCHMARK_MAIN();
