#include "examples/demo/words.h"

#include <algorithm>
#include <cstddef>
#include <random>
#include <unordered_map>
#include <utility>

#include "tamis/options.h"
#include "tools/common/program.h"
#include "tools/rows/row_reader.h"

namespace tamis::demo {
namespace {

// Fixed, so that a file gives the same counts in every run.
constexpr std::mt19937_64::result_type kSeed = 1;

// Puts a random letter in place of one character, or after the last. The result sorts among the
// stored keys, where only a filter can rule it out.
void Mistype(std::string& key, std::mt19937_64& random) {
  const auto inside_character = [&key](size_t i) { return (key[i] & 0xc0) == 0x80; };
  size_t begin = random() % std::min(key.size() + 1, kMaxKeySize);
  while (begin > 0 && inside_character(begin)) --begin;
  size_t end = begin + 1;
  while (end < key.size() && inside_character(end)) ++end;
  key.replace(begin, end - begin, 1, static_cast<char>('a' + random() % 26));
}

}  // namespace

WordList ReadWords(const std::string& path) {
  tools::RowReader reader(path);
  std::unordered_map<std::string, std::string> values;
  while (const std::optional<tools::Row> row = reader.Next()) {
    values[std::string(row->key)] =
        row->value.empty() ? std::to_string(row->line) : std::string(row->value);
  }
  if (values.empty()) throw tools::Failure(reader.name() + " holds no keys");

  std::mt19937_64 random(kSeed);
  WordList words;
  for (auto& [key, value] : values) {
    words.stored.push_back({.key = key, .value = std::move(value)});
    std::string typo = key;
    while (values.contains(typo)) Mistype(typo, random);
    words.misspelt.push_back({.key = std::move(typo), .value = std::nullopt});
  }
  std::ranges::shuffle(words.stored, random);
  std::ranges::shuffle(words.misspelt, random);
  return words;
}

}  // namespace tamis::demo
