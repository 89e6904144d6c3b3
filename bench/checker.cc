#include "bench/checker.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "bench/errors.h"
#include "tools/common/text.h"

namespace tamis::bench {
namespace {

std::string Difference(std::string_view key, std::string_view answer, std::string_view expected) {
  return fmt::format("key \"{}\" has a wrong value: {} bytes for {}, differing from byte {}",
                     tools::Escape(key), answer.size(), expected.size(),
                     std::ranges::mismatch(answer, expected).in1 - answer.begin());
}

std::string Place(const std::optional<Row>& row) {
  return row ? fmt::format("key \"{}\"", tools::Escape(row->key)) : "the end";
}

}  // namespace

void FailAnswerCount(size_t answers, size_t keys) {
  throw WrongAnswer(fmt::format("there are {} answers for {} keys", answers, keys));
}

void FailGet(std::string_view key, Answer answer, Answer expected) {
  if (!answer)
    throw WrongAnswer(fmt::format("key \"{}\" is stored, but was not found", tools::Escape(key)));
  if (!expected)
    throw WrongAnswer(fmt::format("key \"{}\" is not stored, but was found", tools::Escape(key)));
  throw WrongAnswer(Difference(key, *answer, *expected));
}

void FailScan(std::optional<Row> answer, std::optional<Row> expected) {
  if (answer && expected && answer->key == expected->key) {
    throw WrongAnswer(Difference(answer->key, answer->value, expected->value));
  }
  throw WrongAnswer(
      fmt::format("the iterator is at {}, but should be at {}", Place(answer), Place(expected)));
}

void FailBalance(std::string_view key) {
  throw WrongAnswer(
      fmt::format("account \"{}\" is missing, or holds no number", tools::Escape(key)));
}

uint64_t CheckedReader::PlaceOfOthersPut(const std::optional<Row>& row, uint64_t from,
                                         uint64_t expected) {
  for (uint64_t slot = from; racing_ && slot <= expected && slot < model_.end(); ++slot) {
    if (IsRow(row, Entry::At(slot, model_.version()))) return slot;
  }
  if (expected == model_.end()) FailScan(row, std::nullopt);
  const Entry entry = model_.At(expected);
  FailScan(row, Row{keys_.Key(entry), values_.Value(entry)});
}

}  // namespace tamis::bench
