#include "tools/common/text.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include <fmt/format.h>

namespace tamis::tools {
namespace {

constexpr std::string_view kHexDigits = "0123456789ABCDEF";
constexpr uint8_t kNotHex = 0xff;
constexpr auto kHexValues = [] {
  std::array<uint8_t, 256> values{};
  values.fill(kNotHex);
  for (uint8_t value = 0; value < 16; ++value) {
    const auto digit = static_cast<uint8_t>(kHexDigits[value]);
    values[digit] = values[digit | 0x20U] = value;
  }
  return values;
}();

// Of the character that `bytes` begins with, or zero if RFC 3629 allows none such.
size_t CharacterSize(std::string_view bytes) {
  const auto first = static_cast<uint8_t>(bytes[0]);
  if (first < 0x80) return 1;
  if (first < 0xc2 || first > 0xf4) return 0;
  const size_t size = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  if (bytes.size() < size) return 0;
  for (size_t i = 1; i < size; ++i) {
    if ((static_cast<uint8_t>(bytes[i]) & 0xc0) != 0x80) return 0;
  }
  const auto second = static_cast<uint8_t>(bytes[1]);
  const bool overlong = (first == 0xe0 && second < 0xa0) || (first == 0xf0 && second < 0x90);
  const bool no_character = (first == 0xed && second > 0x9f) || (first == 0xf4 && second > 0x8f);
  return overlong || no_character ? 0 : size;
}

// Terminals obey U+0080 to U+009F as they do ESC.
bool IsControl(std::string_view character) {
  return character < " " || character == "\x7f" ||
         (character >= "\xc2\x80" && character < "\xc2\xa0");
}

// Unicode's default-ignorable code points, which show as nothing or turn the text around them, and
// the spaces and separators that pass for a plain space or break the line.
bool IsInvisible(std::string_view character) {
  static constexpr auto kRanges =
      std::to_array<std::pair<uint32_t, uint32_t>>({{0xa0, 0xa0},
                                                    {0xad, 0xad},
                                                    {0x34f, 0x34f},
                                                    {0x61c, 0x61c},
                                                    {0x115f, 0x1160},
                                                    {0x17b4, 0x17b5},
                                                    {0x180b, 0x180f},
                                                    {0x2000, 0x200f},
                                                    {0x2028, 0x202f},
                                                    {0x205f, 0x206f},
                                                    {0x3164, 0x3164},
                                                    {0xfe00, 0xfe0f},
                                                    {0xfeff, 0xfeff},
                                                    {0xffa0, 0xffa0},
                                                    {0xfff0, 0xfffb},
                                                    {0x1bca0, 0x1bca3},
                                                    {0x1d173, 0x1d17a},
                                                    {0xe0000, 0xe0fff}});
  if (character.size() == 1) return false;
  uint32_t code = static_cast<uint8_t>(character[0]) & (0x7fU >> character.size());
  for (const char byte : character.substr(1))
    code = code << 6 | (static_cast<uint8_t>(byte) & 0x3fU);
  return std::ranges::any_of(
      kRanges, [code](auto range) { return code >= range.first && code <= range.second; });
}

}  // namespace

bool IsUtf8(std::string_view bytes) {
  // This loop has no branch, so it is vectorized, and most input ends with it.
  uint8_t bits = 0;
  for (const char byte : bytes) bits |= static_cast<uint8_t>(byte);
  if (bits < 0x80) return true;

  while (!bytes.empty()) {
    const size_t size = CharacterSize(bytes);
    if (size == 0) return false;
    bytes.remove_prefix(size);
  }
  return true;
}

size_t CountCharacters(std::string_view text) {
  return static_cast<size_t>(std::ranges::count_if(
      text, [](char byte) { return (static_cast<uint8_t>(byte) & 0xc0) != 0x80; }));
}

size_t SharedSize(std::string_view one, std::string_view other) {
  return static_cast<size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
}

std::string Escape(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const size_t size = CharacterSize(bytes);
    const std::string_view character = bytes.substr(0, size == 0 ? 1 : size);
    bytes.remove_prefix(character.size());
    if (character == "\t") {
      text += "\\t";
    } else if (character == "\n") {
      text += "\\n";
    } else if (character == "\r") {
      text += "\\r";
    } else if (character == "\\") {
      text += "\\\\";
    } else if (size == 0 || IsControl(character) || IsInvisible(character)) {
      for (const char byte : character)
        text += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
    } else {
      text += character;
    }
  }
  return text;
}

bool Unescape(std::string_view text, std::string& bytes) {
  constexpr std::string_view kLetters = "tnr\\";
  constexpr std::string_view kMeanings = "\t\n\r\\";
  bytes.clear();
  for (size_t place = 0; (place = text.find('\\')) != std::string_view::npos;) {
    bytes += text.substr(0, place);
    text.remove_prefix(place + 1);
    if (text.empty()) return false;
    std::string byte;
    if (const size_t letter = kLetters.find(text[0]); letter != std::string_view::npos) {
      bytes += kMeanings[letter];
      text.remove_prefix(1);
    } else if (text[0] == 'x' && FromHex(text.substr(1, 2), byte) && byte.size() == 1) {
      bytes += byte;
      text.remove_prefix(3);
    } else {
      return false;
    }
  }
  bytes += text;
  return true;
}

std::string Excerpt(std::string_view bytes) {
  constexpr size_t kShownSize = 40;
  std::string_view shown = bytes.substr(0, kShownSize);
  const std::string_view more = shown.size() < bytes.size() ? "..." : "";
  if (!IsUtf8(bytes) || shown.find('\0') != std::string_view::npos) {
    return fmt::format("{}{}", ToHex(shown), more);
  }
  while (!IsUtf8(shown)) shown.remove_suffix(1);
  return fmt::format("\"{}{}\"", shown, more);
}

std::string ToHex(std::string_view bytes) {
  std::string text(2 + 2 * bytes.size(), '0');
  char* next = text.data() + 1;
  *next++ = 'x';
  for (const char byte : bytes) {
    *next++ = kHexDigits[static_cast<uint8_t>(byte) >> 4];
    *next++ = kHexDigits[static_cast<uint8_t>(byte) & 0xf];
  }
  return text;
}

bool FromHex(std::string_view text, std::string& bytes) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  if (text.size() % 2 != 0) return false;
  bytes.resize(text.size() / 2);
  const char* next = text.data();
  for (char& byte : bytes) {
    const uint8_t high = kHexValues[static_cast<uint8_t>(*next++)];
    const uint8_t low = kHexValues[static_cast<uint8_t>(*next++)];
    if ((high | low) == kNotHex) return false;
    byte = static_cast<char>(high << 4 | low);
  }
  return true;
}

std::string_view Trim(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

std::string_view TakeWord(std::string_view& text) {
  text = Trim(text);
  const auto end =
      std::ranges::find_if(text, [](char each) { return each == ' ' || each == '\t'; });
  const std::string_view word(text.begin(), end);
  text.remove_prefix(word.size());
  return word;
}

std::string ToLower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string Count(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string DescribeSize(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  std::string_view units = "KMGTPE";
  double size = static_cast<double>(bytes) / 1024;
  while (size >= 1023.95) {
    size /= 1024;
    units.remove_prefix(1);
  }
  return fmt::format("{:.1f} {}iB", size, units.front());
}

std::string Percent(double rate) {
  return rate > 0 && rate < 1e-6 ? "<0.0001%" : fmt::format("{:.3g}%", 100 * rate);
}

std::string DescribeAge(std::chrono::milliseconds age) {
  const int64_t seconds = age.count() / 1000;
  if (seconds < 60) return fmt::format("{}.{}s", seconds, age.count() % 1000 / 100);
  if (seconds < 3600) return fmt::format("{}m {}s", seconds / 60, seconds % 60);
  if (seconds < 86400) return fmt::format("{}h {}m", seconds / 3600, seconds / 60 % 60);
  return fmt::format("{}d {}h", seconds / 86400, seconds / 3600 % 24);
}

std::string DescribeTtl(std::optional<std::chrono::milliseconds> ttl) {
  return ttl ? fmt::format("{}.{:03}s", ttl->count() / 1000, ttl->count() % 1000) : "forever";
}

}  // namespace tamis::tools
