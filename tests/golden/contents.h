// What the golden database in v1/ holds. Like that folder, this must never change, so it uses no
// helper that might.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "tamis/clock.h"
#include "tamis/inspect.h"

namespace tamis::golden {

using Rows = std::map<std::string, std::string>;

// The database was written while the clock stood here, and the values with a TTL have this one.
inline constexpr std::chrono::sys_days kWritten = std::chrono::year{2031} / 1 / 1;
inline constexpr std::chrono::hours kTtl{1};

inline std::shared_ptr<Clock> ClockAt(std::chrono::system_clock::time_point time) {
  struct Stopped final : Clock {
    explicit Stopped(std::chrono::system_clock::time_point at) : now(at) {}
    std::chrono::system_clock::time_point Now() override { return now; }
    std::chrono::system_clock::time_point now;
  };
  return std::make_shared<Stopped>(time);
}

// Keys sort as their numbers do. Each ten share a prefix, and most end in bytes above 0x7F.
inline constexpr size_t kPrefixLength = 4;
inline std::string Key(int number) {
  std::string key = std::to_string(100'000 + number).substr(1);
  return key.append(static_cast<size_t>(number % 9), static_cast<char>(0x80 + number % 128));
}

// The rows first, first + stride, ... below `end`. The values compress.
inline Rows Span(int first, int end, int stride, char version) {
  Rows rows;
  for (int number = first; number < end; number += stride)
    rows[Key(number)] = std::to_string(number) + std::string(30, version);
  return rows;
}

// The first that has a key gives its value.
template <class... Older>
Rows Over(Rows newest, Older... older) {
  (newest.merge(older), ...);
  return newest;
}

inline Rows Without(Rows rows, int first, int end) {
  rows.erase(rows.lower_bound(Key(first)), rows.lower_bound(Key(end)));
  return rows;
}

inline Rows OddRows() {
  return {{"", "the empty key"},
          {std::string(1, '\0'), ""},
          {"\xFF\xFF", std::string(5000, 'L')},
          {std::string(300, 'k'), "a long key"}};
}

// By family, while the values with a TTL live or after they have expired.
inline std::map<std::string, Rows> Contents(bool expired) {
  const auto brief = [expired](const Rows& rows) { return expired ? Rows() : rows; };
  return {
      // Ribbon chunks, of a bulk load; and on top, a log that was never flushed.
      {"default", Over(Span(0, 10, 1, 'w'), brief(Span(10, 20, 1, 'e')),
                       Without(Without(Span(0, 1000, 1, 'l'), 10, 41), 900, 1000), OddRows())},
      // Bloom chunks with prefixes, several in a file, over raw pages.
      {"bloom", Over(Span(0, 150, 1, 'b'), Span(500, 510, 1, 'b'))},
      // No filter. Old versions, deletes and two layers of range deletes, above an older run.
      {"versions", Over(Span(25, 26, 1, '4'), brief(Span(60, 70, 1, 'e')),
                        Without(Without(Without(Span(0, 100, 1, 'o'), 10, 40), 50, 51), 60, 70))},
      // A merge that stopped half-way, so that files have floors.
      {"merging", Over(Span(0, 600, 2, 'n'), Span(0, 600, 1, 'o'))},
      {"empty \xE2\x88\x85", {}},
  };
}

// In the family "merging", the inputs of the merge have 300 keys each, from the first on.
inline bool HasFloor(const FileInfo& file) {
  return file.keys == 300 && file.range.begin_key() > Key(0);
}

}  // namespace tamis::golden
