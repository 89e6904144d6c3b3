// Each check throws WrongAnswer. It runs inside the timed loops, so only its failure is out of
// line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "bench/dataset.h"
#include "bench/decimal.h"
#include "bench/engine.h"
#include "bench/keys.h"
#include "bench/model.h"

namespace tamis::bench {

[[noreturn]] void FailGet(std::string_view key, Answer answer, Answer expected);
[[noreturn]] void FailAnswerCount(size_t answers, size_t keys);
[[noreturn]] void FailScan(std::optional<Row> answer, std::optional<Row> expected);
[[noreturn]] void FailBalance(std::string_view key);

inline void CheckAnswerCount(size_t answers, size_t keys) {
  if (answers != keys) FailAnswerCount(answers, keys);
}

inline void CheckGet(std::string_view key, const Answer& answer, const Answer& expected) {
  if (answer != expected) FailGet(key, answer, expected);
}

inline void CheckRow(const std::optional<Row>& answer, const Row& expected) {
  if (!answer || answer->key != expected.key || answer->value != expected.value) {
    FailScan(answer, expected);
  }
}

inline void CheckEnd(const std::optional<Row>& answer) {
  if (answer) FailScan(answer, std::nullopt);
}

// Returns the number that a transaction found in an account. The ledger checks it afterwards.
inline int64_t CheckBalance(std::string_view key, const Answer& answer) {
  const std::optional<int64_t> balance = answer ? ParseDecimal(*answer) : std::nullopt;
  if (!balance) FailBalance(key);
  return *balance;
}

// Reads through a client, and checks against a model that may change between calls. If `racing`,
// other threads are putting the model's present version, so any key may have that too.
class CheckedReader {
 public:
  CheckedReader(Client& client, const Settings& settings, const ValuePool& values,
                const Model& model, bool racing)
      : client_(client), keys_(settings), values_(values), model_(model), racing_(racing) {}

  // Whether the key was found.
  bool Get(uint64_t slot) {
    const Entry fresh = Entry::At(slot, model_.version());
    model_.Prefetch(fresh.number);
    const std::string_view key = keys_.Key(fresh);
    const Answer answer = client_.Get(key);
    const Answer expected = values_.Expected(model_.At(slot));
    if (answer != expected && !(racing_ && answer == values_.Value(fresh))) {
      FailGet(key, answer, expected);
    }
    return answer.has_value();
  }

  // A seek by `kSeek`, and up to `steps` steps. Says whether the seek met the very key.
  template <auto kSeek = &Client::Seek>
  bool Scan(uint32_t number, uint64_t steps) {
    model_.Prefetch(number);
    const uint64_t sought = uint64_t{number} * 2;
    const uint64_t first = Place((client_.*kSeek)(keys_.Key(number)), sought);
    for (uint64_t slot = first; steps > 0 && slot != model_.end(); --steps) {
      slot = Place(client_.Next(), slot + 1);
    }
    return first == sought;
  }

 private:
  bool IsRow(const std::optional<Row>& row, Entry entry) {
    return row && keys_.Matches(row->key, entry) && row->value == values_.Value(entry);
  }

  // Checks that `row` is the first from slot `from` on, and gives its slot.
  uint64_t Place(const std::optional<Row>& row, uint64_t from) {
    const uint64_t slot = model_.AtOrAfter(from);
    if (slot == model_.end() ? !row : IsRow(row, model_.At(slot))) return slot;
    return PlaceOfOthersPut(row, from, slot);
  }
  uint64_t PlaceOfOthersPut(const std::optional<Row>& row, uint64_t from, uint64_t expected);

  Client& client_;
  KeyMaker keys_;
  const ValuePool& values_;
  const Model& model_;
  bool racing_;
};

}  // namespace tamis::bench
