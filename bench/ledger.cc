#include "bench/ledger.h"

#include <fmt/format.h>

#include "bench/benchmarks.h"
#include "bench/checker.h"
#include "bench/decimal.h"
#include "bench/errors.h"
#include "bench/keys.h"
#include "tools/common/text.h"

namespace tamis::bench {

Ledger::Ledger(const Settings& settings) : settings_(settings), counters_(settings.num) {
  for (uint32_t number = 0; number < settings.num; ++number) counters_[number] = StartOf(number);
}

void Ledger::Store(Client& client) const {
  KeyMaker keys(settings_);
  for (uint32_t number = 0; number < settings_.num; ++number) {
    client.BatchPut(keys.Key(number), Decimal(counters_[number]).text());
    if ((number + 1) % kFillBatchSize == 0 || number + 1 == settings_.num) client.Commit();
  }
}

void Ledger::Check(Client& client, std::optional<uint64_t> sums) const {
  KeyMaker keys(settings_);
  std::optional<Row> row = client.First();
  for (uint32_t number = 0; number < settings_.num; ++number) {
    const Decimal value(counters_[number]);
    const Row expected{keys.Key(number), value.text()};
    if (row && row->key == expected.key && row->value != expected.value) {
      throw WrongAnswer(fmt::format("counter \"{}\" is {}, but should be {}",
                                    tools::Escape(row->key), tools::Excerpt(row->value),
                                    expected.value));
    }
    CheckRow(row, expected);
    row = client.Next();
  }
  CheckEnd(row);
  if (sums && *sums != sums_) {
    throw WrongAnswer(
        fmt::format("the sums that increments returned add up to {}, not {}", *sums, sums_));
  }
}

}  // namespace tamis::bench
