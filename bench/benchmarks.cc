#include "bench/benchmarks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>
#include <vector>

#include "bench/checker.h"
#include "bench/errors.h"
#include "bench/feed.h"
#include "bench/permutation.h"

namespace tamis::bench {
namespace {

// Each of these three makes a function that gives the next key number. A copy repeats them.
auto InOrder() {
  return [next = uint32_t{0}]() mutable { return next++; };
}

auto Shuffled(PlanContext& context) {
  return [order = Permutation(context.settings.num, context.random), next = uint32_t{0}]() mutable {
    return order[next++];
  };
}

auto WithReplacement(const PlanContext& context) {
  return [random = context.random,
          any = std::uniform_int_distribution<uint32_t>(0, context.settings.num - 1)]() mutable {
    return any(random);
  };
}

// Calls `use` with each `size` items, and then with any that are left.
template <class Item>
void ForEachBatch(std::span<const Item> items, size_t size, auto use) {
  for (size_t i = 0; i < items.size(); i += size) {
    use(items.subspan(i, std::min(size, items.size() - i)));
  }
}

// Calls `single` for each number, or `batched` with a commit after each batch.
Tally WriteAll(Client& client, const Settings& settings, const auto& numbers, auto single,
               auto batched) {
  const auto write = [&](std::span<const uint32_t> drawn) {
    if (settings.batch_size == 1) {
      for (const uint32_t number : drawn) single(number);
      return;
    }
    ForEachBatch(drawn, settings.batch_size, [&](std::span<const uint32_t> batch) {
      for (const uint32_t number : batch) batched(number);
      client.Commit();
    });
  };
  return {.operations = settings.num,
          .drawing = Feed(settings.num, settings.batch_size, numbers, write)};
}

Job Puts(const PlanContext& context, const auto& numbers) {
  return [&settings = context.settings, &values = context.values, numbers,
          version = context.model.version()](Client& client) {
    KeyMaker keys(settings);
    Tally tally = WriteAll(
        client, settings, numbers,
        [&](uint32_t n) { client.Put(keys.Key(n), values.Value({n, version})); },
        [&](uint32_t n) { client.BatchPut(keys.Key(n), values.Value({n, version})); });
    tally.bytes = tally.operations * (settings.key_size + settings.value_size);
    return tally;
  };
}

Job Deletes(const PlanContext& context, const auto& numbers) {
  return [&settings = context.settings, numbers](Client& client) {
    KeyMaker keys(settings);
    return WriteAll(
        client, settings, numbers, [&](uint32_t n) { client.Delete(keys.Key(n)); },
        [&](uint32_t n) { client.BatchDelete(keys.Key(n)); });
  };
}

// Gives `version` to the keys that WithReplacement() will draw.
void SetDrawn(PlanContext& context, Version version) {
  auto numbers = WithReplacement(context);
  for (uint32_t i = 0; i < context.settings.num; ++i) context.model.Set({numbers(), version});
}

Job PutInOrder(PlanContext& context) {
  context.model.SetAll(context.model.version());
  return Puts(context, InOrder());
}

Job PutShuffled(PlanContext& context) {
  context.model.SetAll(context.model.version());
  return Puts(context, Shuffled(context));
}

Job PutAtRandom(PlanContext& context) {
  SetDrawn(context, context.model.version());
  return Puts(context, WithReplacement(context));
}

// Calls `put` once for each key, in a random order.
Job EachShuffled(PlanContext& context, auto put) {
  context.model.SetAll(context.model.version());
  return [&settings = context.settings, &values = context.values, numbers = Shuffled(context),
          version = context.model.version(), put](Client& client) {
    KeyMaker keys(settings);
    uint64_t created = 0;
    const auto drawing = Feed(settings.num, 1, numbers, [&](std::span<const uint32_t> drawn) {
      for (const uint32_t n : drawn)
        created += put(client, keys.Key(n), values.Value({n, version})) ? 1 : 0;
    });
    return Tally{.operations = settings.num,
                 .bytes = settings.num * (settings.key_size + settings.value_size),
                 .created = created,
                 .drawing = drawing};
  };
}

Job PutIfAbsent(PlanContext& context) {
  return EachShuffled(context, [](Client& client, std::string_view key, std::string_view value) {
    return client.PutIfAbsent(key, value);
  });
}

Job LoadInBulk(PlanContext& context) {
  const auto put = [](Client& client, std::string_view key, std::string_view value) {
    client.BulkPut(key, value);
    return true;
  };
  return [load = EachShuffled(context, put)](Client& client) {
    const Tally tally = load(client);
    client.FinishBulk();
    return tally;
  };
}

Job DeleteMiddle(PlanContext& context) {
  const uint32_t num = context.settings.num;
  const uint32_t begin = std::min(5U, num / 2);
  const uint32_t end = num - std::max(begin, 1U);
  for (uint32_t number = begin; number < end; ++number) {
    context.model.Set({number, Version::kAbsent});
  }
  const Entry middle = context.model.Get((begin + end) / 2);
  return [&settings = context.settings, &values = context.values, begin, end, middle,
          rows = context.model.Rows()](Client& client) {
    KeyMaker keys(settings);
    const std::string first(keys.Key(begin));
    client.DeleteRange(first, keys.Key(end));
    const std::string_view key = keys.Key(middle.number);
    CheckGet(key, client.Get(key),
             middle.version == Version::kAbsent ? std::nullopt : Answer(values.Value(middle)));
    std::optional<Row> row = client.First();
    for (const Entry entry : rows) {
      CheckRow(row, entry, keys, values);
      row = client.Next();
    }
    CheckEnd(row);
    return Tally{.operations = 1};
  };
}

Job DeleteInOrder(PlanContext& context) {
  context.model.SetAll(Version::kAbsent);
  return Deletes(context, InOrder());
}

Job DeleteAtRandom(PlanContext& context) {
  SetDrawn(context, Version::kAbsent);
  return Deletes(context, WithReplacement(context));
}

// A lookup is of an Entry or of a Gap.
std::string_view KeyOf(Entry entry, KeyMaker& keys) { return keys.Key(entry.number); }
std::string_view KeyOf(Gap gap, KeyMaker& keys) { return keys.Key(gap); }

Answer Expected(Entry entry, const ValuePool& values) {
  return entry.version == Version::kAbsent ? std::nullopt : Answer(values.Value(entry));
}
Answer Expected(Gap /*gap*/, const ValuePool& /*values*/) { return std::nullopt; }

auto RandomEntries(const PlanContext& context) {
  return [&model = context.model, numbers = WithReplacement(context)]() mutable {
    return model.Get(numbers());
  };
}

// No key is asked for twice, even by another thread. If two keys are stored, all lie between the
// lowest and the highest, where the database's key range cannot answer in a filter's place.
class RandomGaps {
 public:
  explicit RandomGaps(const PlanContext& context)
      : numbers_(Range(context)),
        random_(context.random),
        order_(numbers_.count, random_),
        nth_(context.thread),
        threads_(context.settings.threads) {}

  Gap operator()() {
    if (next_ == numbers_.count) {
      order_ = Permutation(numbers_.count, random_);
      next_ = 0;
      nth_ += threads_;
    }
    return {numbers_.first + order_[next_++], nth_};
  }

 private:
  struct Numbers {
    uint32_t first;
    uint32_t count;
  };

  static Numbers Range(const PlanContext& context) {
    const Model& model = context.model;
    if (model.CountStored() < 2) return {0, context.settings.num};
    const uint32_t lowest = model.AtOrAfter(0).number;
    return {lowest, model.AtOrBefore(context.settings.num - 1).number - lowest};
  }

  Numbers numbers_;
  std::mt19937_64 random_;
  Permutation order_;
  uint32_t next_ = 0;
  uint32_t nth_;
  uint32_t threads_;
};

Job Gets(const PlanContext& context, const auto& lookups) {
  return [&settings = context.settings, &values = context.values, lookups](Client& client) {
    KeyMaker keys(settings);
    uint64_t found = 0;
    const auto drawing = Feed(settings.reads, 1, lookups, [&](auto drawn) {
      for (const auto lookup : drawn) {
        const std::string_view key = KeyOf(lookup, keys);
        const Answer answer = client.Get(key);
        CheckGet(key, answer, Expected(lookup, values));
        found += answer.has_value() ? 1 : 0;
      }
    });
    return Tally{.operations = settings.reads, .found = found, .drawing = drawing};
  };
}

Job MultiGets(const PlanContext& context, const auto& lookups) {
  return [&settings = context.settings, &values = context.values, lookups](Client& client) {
    const size_t size = std::min(settings.batch_size, settings.reads);
    std::vector<KeyMaker> makers(size, KeyMaker(settings));
    std::vector<std::string_view> keys(size);
    uint64_t found = 0;
    const auto ask = [&](auto batch) {
      for (size_t i = 0; i < batch.size(); ++i) keys[i] = KeyOf(batch[i], makers[i]);
      const std::span<const Answer> answers = client.MultiGet(std::span(keys).first(batch.size()));
      CheckAnswerCount(answers.size(), batch.size());
      for (size_t i = 0; i < batch.size(); ++i) {
        CheckGet(keys[i], answers[i], Expected(batch[i], values));
        found += answers[i].has_value() ? 1 : 0;
      }
    };
    const auto drawing =
        Feed(settings.reads, size, lookups, [&](auto drawn) { ForEachBatch(drawn, size, ask); });
    return Tally{.operations = settings.reads, .found = found, .drawing = drawing};
  };
}

Job GetAtRandom(PlanContext& context) { return Gets(context, RandomEntries(context)); }
Job GetMissing(PlanContext& context) { return Gets(context, RandomGaps(context)); }
Job MultiGetAtRandom(PlanContext& context) { return MultiGets(context, RandomEntries(context)); }
Job MultiGetMissing(PlanContext& context) { return MultiGets(context, RandomGaps(context)); }

// `rows` draws those that are stored, in the order that kStart and kStep must give them.
template <auto kStart, auto kStep>
Job Scan(const PlanContext& context, const auto& rows) {
  return [&settings = context.settings, &values = context.values, rows,
          stored = context.model.CountStored()](Client& client) {
    KeyMaker keys(settings);
    bool started = false;
    const auto advance = [&] {
      return std::exchange(started, true) ? (client.*kStep)() : (client.*kStart)();
    };
    const uint64_t count = std::min(stored, settings.reads);
    const auto drawing = Feed(count, 1, rows, [&](std::span<const Entry> drawn) {
      for (const Entry entry : drawn) CheckRow(advance(), entry, keys, values);
    });
    if (count == stored) CheckEnd(advance());
    return Tally{.operations = count,
                 .bytes = count * (settings.key_size + settings.value_size),
                 .drawing = drawing};
  };
}

Job ScanForward(PlanContext& context) {
  return Scan<&Client::First, &Client::Next>(
      context, [&model = context.model, next = uint32_t{0}]() mutable {
        const Entry entry = model.AtOrAfter(next);
        next = entry.number + 1;
        return entry;
      });
}

Job ScanBackward(PlanContext& context) {
  return Scan<&Client::Last, &Client::Prev>(
      context, [&model = context.model, end = context.settings.num]() mutable {
        const Entry entry = model.AtOrBefore(end - 1);
        end = entry.number;
        return entry;
      });
}

struct Target {
  uint32_t number;
  uint32_t rank;  // how many stored keys are lower
};

std::vector<Target> DrawTargets(PlanContext& context) {
  std::vector<uint32_t> ranks(context.settings.num);
  for (uint32_t number = 1; number < ranks.size(); ++number) {
    const bool stored = context.model.Get(number - 1).version != Version::kAbsent;
    ranks[number] = ranks[number - 1] + (stored ? 1 : 0);
  }
  std::vector<Target> targets;
  targets.reserve(context.settings.reads);
  for (auto numbers = WithReplacement(context); targets.size() < context.settings.reads;) {
    const uint32_t number = numbers();
    targets.push_back({number, ranks[number]});
  }
  return targets;
}

Job SeekAtRandom(PlanContext& context) {
  return [&settings = context.settings, &values = context.values, rows = context.model.Rows(),
          targets = DrawTargets(context)](Client& client) {
    KeyMaker keys(settings);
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
    {"fillifabsent", Workload{kFill, PutIfAbsent, Feature::kPutIfAbsent}},
    {"fillbulk", Workload{kFill, LoadInBulk, Feature::kBulkLoad, true}},
    {"deleterange", Workload{kWrite, DeleteMiddle, Feature::kDeleteRange, true}},
    {"overwrite", Workload{kWrite, PutAtRandom}},
    {"deleteseq", Workload{kWrite, DeleteInOrder}},
    {"deleterandom", Workload{kWrite, DeleteAtRandom}},
    {"readrandom", Workload{kRead, GetAtRandom}},
    {"readmissing", Workload{kRead, GetMissing}},
    {"multireadrandom", Workload{kRead, MultiGetAtRandom}},
    {"multireadmissing", Workload{kRead, MultiGetMissing}},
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
