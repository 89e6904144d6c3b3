// Rows to write, and the check that a family holds exactly those.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "tamis/db.h"

namespace tamis::test {

// The model of a family.
using Rows = std::map<std::string, std::string>;

// Sorts as `number` does.
std::string Key(uint64_t number);
// Differs for each number, and compresses to about half.
std::string Value(uint64_t number, size_t size = 40);
// Key(n) and Value(n) for `count` numbers: first, first + stride, ...
Rows NumberedRows(uint64_t count, uint64_t first = 0, uint64_t stride = 1);

std::optional<std::string> Find(const Rows& rows, const std::string& key);
Rows Within(const Rows& rows, const KeyRange& range);

// These throw on an error. The first two write in key order, one row at a time.
void PutAll(const Family& family, const Rows& rows);
void PutAndFlush(const Family& family, const Rows& rows);
Rows Scan(const Family& family, const KeyRange& range = {}, const ReadOptions& options = {});

// Flushes NumberedRows(runs * rows_each, 0, 2) as `runs` runs that all span the same keys. The odd
// numbers are absent, and only a filter can rule them out.
Rows FlushOverlappingRuns(const Family& family, uint64_t runs, uint64_t rows_each);

// Whether scans of `range` in both directions give `rows`, and a lookup finds each of them.
testing::AssertionResult Holds(const Family& family, const Rows& rows,
                               const ReadOptions& options = {}, const KeyRange& range = {});

// Escaped and shortened, for a failure message.
std::string Show(std::string_view bytes);

}  // namespace tamis::test
