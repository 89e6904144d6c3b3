// Benchmarks on counters. Their writes go in the ledger, and not in the model.
#include <cstdint>
#include <optional>
#include <random>
#include <span>

#include "bench/checker.h"
#include "bench/decimal.h"
#include "bench/ledger.h"
#include "bench/workloads/feed.h"
#include "bench/workloads/plans.h"

namespace tamis::bench {
namespace {

constexpr uint32_t kBusyCounter = 0;
constexpr uint32_t kQuietCounter = 1;

struct Payment {
  uint32_t from;
  uint32_t to;
  int64_t amount;
};

// Draws payments between two different accounts. A copy repeats them.
auto RandomPayments(const PlanContext& context) {
  return [random = context.random, num = context.settings.num]() mutable {
    const auto below = [&](uint32_t end) {
      return std::uniform_int_distribution<uint32_t>(0, end - 1)(random);
    };
    const uint32_t from = below(num);
    const uint32_t other = below(num - 1);
    return Payment{from, other < from ? other : other + 1, int64_t{below(100)} + 1};
  };
}

Job GetCounter(const PlanContext& context, uint32_t number, uint32_t increments) {
  return {[&settings = context.settings, number, increments](Client& client) {
    KeyMaker keys(settings);
    const std::string_view key = keys.Key(number);
    const Decimal value(Ledger::StartOf(number) + increments);
    Tally tally = Feed(
        Quota::Of(settings, settings.reads), 1, [key] { return key; },
        [&](std::span<const std::string_view> drawn) {
          for (const std::string_view each : drawn) CheckGet(each, client.Get(each), value.text());
        });
    tally.lookups = tally.found = tally.operations;
    return tally;
  }};
}

}  // namespace

Job TransferAtRandom(PlanContext& context) {
  const auto run = [&settings = context.settings,
                    payments = RandomPayments(context)](Client& client) {
    KeyMaker from(settings);
    KeyMaker to(settings);
    uint64_t conflicts = 0;
    Tally tally = Feed(
        Quota::Of(settings, settings.writes), 1, payments, [&](std::span<const Payment> drawn) {
          for (const Payment& payment : drawn) {
            conflicts +=
                client.Transfer(from.Key(payment.from), to.Key(payment.to), payment.amount);
          }
        });
    tally.conflicts = conflicts;
    return tally;
  };
  const auto book = [payments = RandomPayments(context)](const Tally& tally,
                                                         Ledger& ledger) mutable {
    for (uint64_t i = 0; i < tally.operations; ++i) {
      const Payment payment = payments();
      ledger.Transfer(payment.from, payment.to, payment.amount);
    }
  };
  return {.run = run, .book = book};
}

Job IncrementAtRandom(PlanContext& context) {
  const auto run = [&settings = context.settings,
                    numbers = WithReplacement(context)](Client& client) {
    KeyMaker keys(settings);
    std::optional<uint64_t> sums;
    Tally tally = Feed(Quota::Of(settings, settings.writes), 1, numbers,
                       [&](std::span<const uint32_t> drawn) {
                         for (const uint32_t number : drawn) {
                           const std::optional<int64_t> sum = client.Increment(keys.Key(number));
                           if (sum) sums = sums.value_or(0) + static_cast<uint64_t>(*sum);
                         }
                       });
    tally.sums = sums;
    return tally;
  };
  const auto book = [numbers = WithReplacement(context)](const Tally& tally,
                                                         Ledger& ledger) mutable {
    for (uint64_t i = 0; i < tally.operations; ++i) ledger.Increment(numbers());
  };
  return {.run = run, .book = book};
}

// The quiet counter is written too, so that the two gets differ only in the number of increments.
void IncrementBusyAndQuiet(const Settings& settings, Client& client, Ledger& ledger) {
  KeyMaker keys(settings);
  const auto increment = [&](uint32_t number) {
    client.Increment(keys.Key(number));
    ledger.Increment(number);
  };
  for (uint32_t i = 0; i < settings.writes; ++i) increment(kBusyCounter);
  increment(kQuietCounter);
}

Job GetBusyCounter(PlanContext& context) {
  return GetCounter(context, kBusyCounter, context.settings.writes);
}

Job GetQuietCounter(PlanContext& context) { return GetCounter(context, kQuietCounter, 1); }

}  // namespace tamis::bench
