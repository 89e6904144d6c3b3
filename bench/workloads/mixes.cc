// Benchmarks in which each thread both reads and writes. A thread keeps its own copy of the model,
// so it must read its own writes exactly, and may or may not see those of the others.
#include <memory>
#include <vector>

#include "bench/checker.h"
#include "bench/workloads/feed.h"
#include "bench/workloads/permutation.h"
#include "bench/workloads/plans.h"
#include "bench/workloads/zipfian.h"

namespace tamis::bench {
namespace {

enum class Action : uint8_t { kGet, kScan, kPut, kInsert, kGetThenPut };
enum class Popularity : uint8_t { kUniform, kZipfian, kLatest };

struct Mix {
  uint32_t read_percent;
  Action read = Action::kGet;
  Action write = Action::kPut;
  Popularity popularity = Popularity::kZipfian;
};

struct Operation {
  uint64_t slot;
  Action action;
  uint32_t steps;  // of a scan
};

// Draws the twins that one thread inserts: its share of the absent ones, and then any.
class NewTwins {
 public:
  explicit NewTwins(PlanContext& context)
      : settings_(context.settings),
        model_(context.model),
        thread_(context.thread),
        order_(settings_.num, context.random) {}

  uint64_t operator()() {
    while (true) {
      const uint32_t number = order_[static_cast<uint32_t>(tried_++ % settings_.num)];
      const uint64_t slot = (uint64_t{number} * 2) + 1;
      if (tried_ > settings_.num) return slot;
      if (number % settings_.threads == thread_ && !model_.At(slot).stored()) return slot;
    }
  }

 private:
  const Settings& settings_;
  const Model& model_;
  uint32_t thread_;
  Permutation order_;
  uint64_t tried_ = 0;
};

class Operations {
 public:
  Operations(PlanContext& context, const Mix& mix)
      : mix_(mix),
        num_(context.settings.num),
        twins_(context),
        random_(context.random),
        ranks_(num_),
        by_rank_(RankKeys(context.settings)) {}

  Operation operator()() {
    constexpr uint32_t kLongestScan = 100;
    const Action action = Below(100) < mix_.read_percent ? mix_.read : mix_.write;
    return {action == Action::kInsert ? Insert() : Choose(), action,
            action == Action::kScan ? Below(kLongestScan) : 0};
  }

 private:
  // Scatters the popular keys over the range, alike for all threads and benchmarks.
  static Permutation RankKeys(const Settings& settings) {
    std::mt19937_64 random(settings.seed);
    return {settings.num, random};
  }

  uint32_t Below(uint32_t end) {
    return std::uniform_int_distribution<uint32_t>(0, end - 1)(random_);
  }

  uint64_t Insert() {
    const uint64_t slot = twins_();
    if (mix_.popularity == Popularity::kLatest) inserted_.push_back(slot);
    return slot;
  }

  uint64_t Choose() {
    if (mix_.popularity == Popularity::kUniform) return uint64_t{Below(num_)} * 2;
    const uint32_t rank = ranks_(random_);
    if (rank < inserted_.size()) return inserted_[inserted_.size() - 1 - rank];
    return uint64_t{by_rank_[rank - static_cast<uint32_t>(inserted_.size())]} * 2;
  }

  Mix mix_;
  uint32_t num_;
  NewTwins twins_;
  std::mt19937_64 random_;
  Zipfian ranks_;
  Permutation by_rank_;
  std::vector<uint64_t> inserted_;  // which outrank the other keys, the latest first
};

Job Mixed(PlanContext& context, const Mix& mix) {
  const bool writes = mix.read_percent < 100;
  const auto own = std::make_shared<Model>(context.model);
  if (writes) own->Expand(mix.write == Action::kInsert);

  const auto run = [&settings = context.settings, &values = context.values, own, writes,
                    operations = Operations(context, mix)](Client& client) {
    KeyMaker keys(settings);
    CheckedReader reader(client, settings, values, *own, writes && settings.threads > 1);
    uint64_t lookups = 0;
    uint64_t found = 0;
    const auto perform = [&](const Operation& operation) {
      const Action action = operation.action;
      const Entry entry = Entry::At(operation.slot, own->version());
      if (action != Action::kPut && action != Action::kInsert) {
        const bool there = action == Action::kScan ? reader.Scan(entry.number, operation.steps)
                                                   : reader.Get(operation.slot);
        ++lookups;
        found += there ? 1U : 0U;
      }
      if (action != Action::kGet && action != Action::kScan) {
        own->Prefetch(entry.number);
        client.Put(keys.Key(entry), values.Value(entry));
        own->Set(entry);
      }
    };
    Tally tally = Feed(Quota::Of(settings, settings.reads), 1, operations,
                       [&](std::span<const Operation> drawn) {
                         for (const Operation& operation : drawn) perform(operation);
                       });
    tally.lookups = lookups;
    tally.found = found;
    return tally;
  };
  if (!writes) return {run};
  return {run, [own](const Tally& /*tally*/, Model& model) { model.Merge(*own); }};
}

}  // namespace

Job GetAndPut(PlanContext& context) {
  return Mixed(context, {.read_percent = context.settings.readwritepercent,
                         .popularity = Popularity::kUniform});
}

Job YcsbA(PlanContext& context) { return Mixed(context, {50}); }
Job YcsbB(PlanContext& context) { return Mixed(context, {95}); }
Job YcsbC(PlanContext& context) { return Mixed(context, {100}); }
Job YcsbD(PlanContext& context) {
  return Mixed(context, {95, Action::kGet, Action::kInsert, Popularity::kLatest});
}
Job YcsbE(PlanContext& context) { return Mixed(context, {95, Action::kScan, Action::kInsert}); }
Job YcsbF(PlanContext& context) { return Mixed(context, {50, Action::kGet, Action::kGetThenPut}); }

}  // namespace tamis::bench
