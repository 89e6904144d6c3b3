// Bytes and numbers as text.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tamis::tools {

bool IsUtf8(std::string_view bytes);
// Of UTF-8 text.
size_t CountCharacters(std::string_view text);
// The number of bytes that both begin with.
size_t SharedSize(std::string_view one, std::string_view other);

// `bytes` with control and invisible characters, and what is not UTF-8, as \t, \n, \r or \xNN, and
// backslashes doubled, so that it stays on one line, hides nothing and cannot command a terminal.
std::string Escape(std::string_view bytes);
// The reverse. False if a backslash begins anything else.
bool Unescape(std::string_view text, std::string& bytes);
// Why Unescape refused a text. Messages are escaped, so it cannot show a backslash.
inline constexpr std::string_view kBadEscape =
    "has a backslash that is not followed by t, n, r, xNN or another";

// The beginning of `bytes` for a message: in quotes, or in hex if it is not text.
std::string Excerpt(std::string_view bytes);

// "0x" and upper-case digits, as ldb writes them.
std::string ToHex(std::string_view bytes);
// Takes either case, with or without "0x". False if `text` is anything but pairs of digits.
bool FromHex(std::string_view text, std::string& bytes);

// Without the spaces and tabs at its ends.
std::string_view Trim(std::string_view text);
// Removes from `text` its first run of anything but spaces and tabs. Empty if there is none.
std::string_view TakeWord(std::string_view& text);
// Changes A to Z only.
std::string ToLower(std::string_view text);

// "1 file", "2 files".
std::string Count(uint64_t count, std::string_view noun);
// "512 B", "1.5 MiB".
std::string DescribeSize(uint64_t bytes);
// "0.942%" for 0.00942.
std::string Percent(double rate);
// "0.3s", "12m 5s", "3d 4h".
std::string DescribeAge(std::chrono::milliseconds age);

// "59.998s", or "forever" for no expiry.
std::string DescribeTtl(std::optional<std::chrono::milliseconds> ttl);

}  // namespace tamis::tools
