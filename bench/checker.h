#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "bench/dataset.h"
#include "bench/engine.h"
#include "bench/keys.h"

// Each check throws WrongAnswer. It runs inside the timed loops, so only its failure is out of
// line.
namespace tamis::bench {

[[noreturn]] void FailGet(std::string_view key, Answer answer, Answer expected);
[[noreturn]] void FailAnswerCount(size_t answers, size_t keys);
[[noreturn]] void FailScan(std::optional<Row> answer, std::optional<Row> expected);

inline void CheckAnswerCount(size_t answers, size_t keys) {
  if (answers != keys) FailAnswerCount(answers, keys);
}

inline void CheckGet(std::string_view key, const Answer& answer, const Answer& expected) {
  if (answer != expected) FailGet(key, answer, expected);
}

inline void CheckRow(const std::optional<Row>& answer, Entry expected, KeyMaker& keys,
                     const ValuePool& values) {
  const std::string_view value = values.Value(expected);
  if (!answer || !keys.Matches(answer->key, expected.number) || answer->value != value) {
    FailScan(answer, Row{keys.Key(expected.number), value});
  }
}

inline void CheckEnd(const std::optional<Row>& answer) {
  if (answer) FailScan(answer, std::nullopt);
}

}  // namespace tamis::bench
