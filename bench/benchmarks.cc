#include "bench/benchmarks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

#include "bench/checker.h"
#include "bench/errors.h"

namespace tamis::bench {
namespace {

using Numbers = std::vector<uint32_t>;

Numbers Ascending(uint32_t begin, uint32_t end) {
  Numbers numbers(end - begin);
  std::iota(numbers.begin(), numbers.end(), begin);
  return numbers;
}

// With replacement, from all key numbers.
Numbers Draw(PlanContext& context, uint32_t count) {
  std::uniform_int_distribution<uint32_t> any(0, context.settings.num - 1);
  Numbers numbers(count);
  for (uint32_t& number : numbers) number = any(context.random);
  return numbers;
}

// Calls `single` for each number, or `batched` with a commit after each batch.
void WriteAll(Client& client, const Numbers& numbers, size_t batch_size, auto single,
              auto batched) {
  if (batch_size == 1) {
    for (const uint32_t number : numbers) single(number);
    return;
  }
  for (size_t i = 0; i < numbers.size();) {
    const size_t end = std::min(i + batch_size, numbers.size());
    for (; i < end; ++i) batched(numbers[i]);
    client.Commit();
  }
}

Job Puts(PlanContext& context, Numbers numbers) {
  const Version version = context.model.version();
  for (const uint32_t number : numbers) context.model.Set({number, version});
  return [&settings = context.settings, &values = context.values, numbers = std::move(numbers),
          version](Client& client) {
    KeyMaker keys(settings.key_size);
    WriteAll(
        client, numbers, settings.batch_size,
        [&](uint32_t n) { client.Put(keys.Key(n), values.Value({n, version})); },
        [&](uint32_t n) { client.BatchPut(keys.Key(n), values.Value({n, version})); });
    return Tally{.operations = numbers.size(),
                 .bytes = numbers.size() * (settings.key_size + settings.value_size)};
  };
}

Job Deletes(PlanContext& context, Numbers numbers) {
  for (const uint32_t number : numbers) context.model.Set({number, Version::kAbsent});
  return [&settings = context.settings, numbers = std::move(numbers)](Client& client) {
    KeyMaker keys(settings.key_size);
    WriteAll(
        client, numbers, settings.batch_size, [&](uint32_t n) { client.Delete(keys.Key(n)); },
        [&](uint32_t n) { client.BatchDelete(keys.Key(n)); });
    return Tally{.operations = numbers.size()};
  };
}

Job PutInOrder(PlanContext& context) { return Puts(context, Ascending(0, context.settings.num)); }

Job PutAtRandom(PlanContext& context) { return Puts(context, Draw(context, context.settings.num)); }

Job PutShuffled(PlanContext& context) {
  Numbers numbers = Ascending(0, context.settings.num);
  std::ranges::shuffle(numbers, context.random);
  return Puts(context, std::move(numbers));
}

Job DeleteInOrder(PlanContext& context) {
  return Deletes(context, Ascending(0, context.settings.num));
}

Job DeleteAtRandom(PlanContext& context) {
  return Deletes(context, Draw(context, context.settings.num));
}

Job GetAtRandom(PlanContext& context) {
  std::vector<Entry> entries;
  entries.reserve(context.settings.reads);
  for (const uint32_t number : Draw(context, context.settings.reads)) {
    entries.push_back(context.model.Get(number));
  }
  return [&settings = context.settings, &values = context.values,
          entries = std::move(entries)](Client& client) {
    KeyMaker keys(settings.key_size);
    uint64_t found = 0;
    for (const Entry entry : entries) {
      const std::string_view key = keys.Key(entry.number);
      const std::optional<std::string_view> answer = client.Get(key);
      CheckGet(
          key, answer,
          entry.version == Version::kAbsent ? std::nullopt : std::optional(values.Value(entry)));
      found += answer.has_value() ? 1 : 0;
    }
    return Tally{.operations = entries.size(), .found = found};
  };
}

// No key is asked for twice, even by another thread. If two keys are stored, all lie between the
// lowest and the highest, where the database's key range cannot answer in a filter's place.
std::vector<Gap> DrawGaps(PlanContext& context) {
  const Settings& settings = context.settings;
  const std::vector<Entry> rows = context.model.Rows();
  Numbers numbers = rows.size() < 2 ? Ascending(0, settings.num)
                                    : Ascending(rows.front().number, rows.back().number);
  std::vector<Gap> gaps;
  gaps.reserve(settings.reads);
  for (uint32_t nth = context.thread; gaps.size() < settings.reads; nth += settings.threads) {
    std::ranges::shuffle(numbers, context.random);
    const size_t count = std::min(numbers.size(), settings.reads - gaps.size());
    for (const uint32_t number : std::span(numbers).first(count)) gaps.push_back({number, nth});
  }
  return gaps;
}

Job GetMissing(PlanContext& context) {
  return [&settings = context.settings, gaps = DrawGaps(context)](Client& client) {
    KeyMaker keys(settings.key_size);
    for (const Gap gap : gaps) {
      const std::string_view key = keys.Key(gap);
      CheckGet(key, client.Get(key), std::nullopt);
    }
    return Tally{.operations = gaps.size(), .found = 0};
  };
}

// `rows` are all that are stored, in the order that kStart and kStep must give them.
template <auto kStart, auto kStep>
Job Scan(const PlanContext& context, std::vector<Entry> rows) {
  const bool to_the_end = rows.size() <= context.settings.reads;
  if (!to_the_end) rows.resize(context.settings.reads);
  return [&settings = context.settings, &values = context.values, rows = std::move(rows),
          to_the_end](Client& client) {
    KeyMaker keys(settings.key_size);
    bool started = false;
    const auto advance = [&] {
      return std::exchange(started, true) ? (client.*kStep)() : (client.*kStart)();
    };
    for (const Entry entry : rows) CheckRow(advance(), entry, keys, values);
    if (to_the_end) CheckEnd(advance());
    return Tally{.operations = rows.size(),
                 .bytes = rows.size() * (settings.key_size + settings.value_size)};
  };
}

Job ScanForward(PlanContext& context) {
  return Scan<&Client::First, &Client::Next>(context, context.model.Rows());
}

Job ScanBackward(PlanContext& context) {
  std::vector<Entry> rows = context.model.Rows();
  std::ranges::reverse(rows);
  return Scan<&Client::Last, &Client::Prev>(context, std::move(rows));
}

struct Target {
  uint32_t number;
  uint32_t rank;  // how many stored keys are lower
};

std::vector<Target> DrawTargets(PlanContext& context) {
  Numbers ranks(context.settings.num);
  for (uint32_t number = 1; number < ranks.size(); ++number) {
    const bool stored = context.model.Get(number - 1).version != Version::kAbsent;
    ranks[number] = ranks[number - 1] + (stored ? 1 : 0);
  }
  std::vector<Target> targets;
  targets.reserve(context.settings.reads);
  for (const uint32_t number : Draw(context, context.settings.reads)) {
    targets.push_back({number, ranks[number]});
  }
  return targets;
}

Job SeekAtRandom(PlanContext& context) {
  return [&settings = context.settings, &values = context.values, rows = context.model.Rows(),
          targets = DrawTargets(context)](Client& client) {
    KeyMaker keys(settings.key_size);
    uint64_t found = 0;
    for (const Target target : targets) {
      const std::span<const Entry> ahead = std::span(rows).subspan(target.rank);
      __builtin_prefetch(ahead.data());
      for (size_t step = 0; step <= settings.seek_nexts; ++step) {
        const std::optional<Row> row =
            step == 0 ? client.Seek(keys.Key(target.number)) : client.Next();
        if (step == ahead.size()) {
          CheckEnd(row);
          break;
        }
        CheckRow(row, ahead[step], keys, values);
      }
      found += !ahead.empty() && ahead.front().number == target.number ? 1 : 0;
    }
    return Tally{.operations = targets.size(), .found = found};
  };
}

using enum Workload::Kind;

constexpr auto kBenchmarks = std::to_array<Benchmark>({
    {"fillseq", Workload{kFill, PutInOrder}},
    {"fillrandom", Workload{kFill, PutAtRandom}},
    {"filluniquerandom", Workload{kFill, PutShuffled}},
    {"overwrite", Workload{kWrite, PutAtRandom}},
    {"deleteseq", Workload{kWrite, DeleteInOrder}},
    {"deleterandom", Workload{kWrite, DeleteAtRandom}},
    {"readrandom", Workload{kRead, GetAtRandom}},
    {"readmissing", Workload{kRead, GetMissing}},
    {"readseq", Workload{kRead, ScanForward}},
    {"readreverse", Workload{kRead, ScanBackward}},
    {"seekrandom", Workload{kRead, SeekAtRandom}},
    {"flush", Maintenance{&Engine::Flush}},
    {"compact", Maintenance{&Engine::Compact}},
    {"waitforcompaction", Maintenance{&Engine::Settle}},
    {"stats", Inspection{&Engine::Stats}},
});

}  // namespace

std::span<const Benchmark> AllBenchmarks() { return kBenchmarks; }

const Benchmark& FindBenchmark(std::string_view name) {
  for (const Benchmark& benchmark : kBenchmarks) {
    if (benchmark.name == name) return benchmark;
  }
  throw Error(fmt::format("unknown benchmark {:?}; there are {}", name,
                          fmt::join(kBenchmarks | std::views::transform(&Benchmark::name), ", ")));
}

}  // namespace tamis::bench
