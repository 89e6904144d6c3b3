#include "tests/support/rows.h"

#include <random>
#include <ranges>

#include "tests/support/assertions.h"

namespace tamis::test {
namespace {

// Whether `it`, moved by `step`, visits `rows` and then ends without an error.
template <class Range>
testing::AssertionResult Visits(Iterator& it, void (Iterator::*step)(), const Range& rows) {
  for (const auto& [key, value] : rows) {
    if (!it.Valid()) {
      return testing::AssertionFailure()
             << "the scan ends before " << Show(key) << ": " << it.status().ToString();
    }
    if (it.key() != key || it.value() != value) {
      return testing::AssertionFailure()
             << "the scan gives " << Show(it.key()) << " = " << Show(it.value()) << " for "
             << Show(key) << " = " << Show(value);
    }
    (it.*step)();
  }
  if (it.Valid()) return testing::AssertionFailure() << "the scan goes on to " << Show(it.key());
  return IsOk(it.status());
}

}  // namespace

std::string Key(uint64_t number) {
  const std::string digits = std::to_string(number);
  return "key" + std::string(10 - digits.size(), '0') + digits;
}

std::string Value(uint64_t number, size_t size) {
  std::string value = std::to_string(number) + ':';
  std::minstd_rand noise(static_cast<uint32_t>(number));
  while (value.size() < size / 2) value += static_cast<char>('!' + noise() % 90);
  if (value.size() < size) value.resize(size, '.');
  return value;
}

Rows NumberedRows(uint64_t count, uint64_t first, uint64_t stride) {
  Rows rows;
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t number = first + i * stride;
    rows.emplace_hint(rows.end(), Key(number), Value(number));
  }
  return rows;
}

std::optional<std::string> Find(const Rows& rows, const std::string& key) {
  const auto row = rows.find(key);
  if (row == rows.end()) return std::nullopt;
  return row->second;
}

Rows Within(const Rows& rows, const KeyRange& range) {
  if (range.empty()) return {};
  const std::optional<std::string>& end = range.end_key();
  return {rows.lower_bound(range.begin_key()), end ? rows.lower_bound(*end) : rows.end()};
}

void PutAll(const Family& family, const Rows& rows) {
  for (const auto& [key, value] : rows) Must(family.Put(key, value));
}

void PutAndFlush(const Family& family, const Rows& rows) {
  PutAll(family, rows);
  Must(family.Flush());
}

Rows Scan(const Family& family, const KeyRange& range, const ReadOptions& options) {
  Rows rows;
  Iterator it = family.NewIterator(range, options);
  for (; it.Valid(); it.Next()) rows.emplace_hint(rows.end(), it.key(), it.value());
  Must(it.status());
  return rows;
}

Rows FlushOverlappingRuns(const Family& family, uint64_t runs, uint64_t rows_each) {
  Rows all;
  for (uint64_t run = 0; run < runs; ++run) {
    Rows rows = NumberedRows(rows_each, 2 * run, 2 * runs);
    PutAndFlush(family, rows);
    all.merge(rows);
  }
  return all;
}

testing::AssertionResult Holds(const Family& family, const Rows& rows, const ReadOptions& options,
                               const KeyRange& range) {
  Iterator it = family.NewIterator(range, options);
  if (auto forward = Visits(it, &Iterator::Next, rows); !forward) return forward;
  it.SeekToLast();
  if (auto backward = Visits(it, &Iterator::Prev, rows | std::views::reverse); !backward) {
    return backward << " (backward)";
  }
  for (const auto& [key, value] : rows) {
    const Result<std::optional<std::string>> found = family.Get(key, options);
    if (!found.ok()) return IsOk(found) << " (looking up " << Show(key) << ")";
    if (*found != value) {
      return testing::AssertionFailure()
             << "a lookup of " << Show(key) << " gives " << Show(found->value_or("(absent)"));
    }
  }
  return testing::AssertionSuccess();
}

std::string Show(std::string_view bytes) {
  constexpr size_t kEdge = 24;
  if (bytes.size() <= 2 * kEdge) return testing::PrintToString(std::string(bytes));
  return testing::PrintToString(std::string(bytes.substr(0, kEdge))) + "..." +
         testing::PrintToString(std::string(bytes.substr(bytes.size() - kEdge))) + " (" +
         std::to_string(bytes.size()) + " bytes)";
}

}  // namespace tamis::test
