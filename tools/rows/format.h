// What the readers and the writer of rows must agree on.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "tamis/options.h"
#include "tools/common/named.h"

namespace tamis::tools {

enum class Format : uint8_t { kLines, kTsv, kCsv, kJsonLines, kLdb, kJson, kHosts };

// Those that can be written as well as read.
inline constexpr auto kDumpFormatNames =
    std::to_array<Named<Format>>({{"lines", Format::kLines},
                                  {"tsv", Format::kTsv},
                                  {"csv", Format::kCsv},
                                  {"jsonl", Format::kJsonLines},
                                  {"ldb", Format::kLdb}});

inline constexpr auto kFormatNames = [] {
  std::array<Named<Format>, kDumpFormatNames.size() + 2> names{};
  auto* next = std::ranges::copy(kDumpFormatNames, names.data()).out;
  *next++ = {"json", Format::kJson};
  *next = {"hosts", Format::kHosts};
  return names;
}();

using UnixTime = std::chrono::sys_time<std::chrono::milliseconds>;

inline UnixTime Now() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

struct Row {
  std::string_view key;
  std::string_view value;
  std::optional<UnixTime> expiry = std::nullopt;
  uint64_t line = 0;  // where it began in the input, from one
};

// Of the text of one row: room for the largest key and value.
constexpr size_t MaxRowText(bool hex) { return (hex ? 2 : 1) * kMaxValueSize + (size_t{1} << 20); }

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
inline constexpr std::string_view kExcelDelimiterLine = "sep=";
inline constexpr std::string_view kExpiryMember = "expires_at_ms";
inline constexpr std::string_view kLdbSeparator = " ==> ";
inline constexpr std::string_view kLdbCountLine = "Keys in range: ";

// The last line of a dump that failed, so that no load takes the rest for the whole. No row can
// look like it, because no format has a NUL in its text.
inline constexpr std::string_view kFailedDumpLine = std::string_view("\0the dump failed", 16);

// Whether a row of a plain ldb dump reads just as well as a row of a hex one.
constexpr bool LooksLikeLdbHex(const Row& row) {
  const auto is_hex = [](std::string_view text) {
    return text.starts_with("0x") && text.size() % 2 == 0 &&
           text.find_first_not_of("0123456789ABCDEF", 2) == std::string_view::npos;
  };
  return is_hex(row.key) && is_hex(row.value);
}

}  // namespace tamis::tools
