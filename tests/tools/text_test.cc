#include "tools/common/text.h"

#include <chrono>
#include <cstdint>
#include <string>

#include <gtest/gtest.h>

#include "tools/common/notation.h"

namespace tamis::tools {
namespace {

TEST(TextTest, Utf8EndsWhereRfc3629Says) {
  for (const char* valid : {"", "\x7f", "\xc2\x80", "\xdf\xbf", "\xe0\xa0\x80", "\xed\x9f\xbf",
                            "\xee\x80\x80", "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf"}) {
    EXPECT_TRUE(IsUtf8(valid)) << ToHex(valid);
  }
  for (const char* invalid : {"\x80", "\xc1\xbf", "\xc2", "\xc2z", "\xe0\x9f\xbf", "\xed\xa0\x80",
                              "\xe1\x80z", "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80",
                              "\xf5\x80\x80\x80", "\xf1\x80\x80", "\xc3\xa9\xff"}) {
    EXPECT_FALSE(IsUtf8(invalid)) << ToHex(invalid);
  }
}

TEST(TextTest, HexTakesOnlyItsDigits) {
  const std::string digits = "0123456789abcdefABCDEF";
  for (int code = 0; code < 256; ++code) {
    const std::string byte(1, static_cast<char>(code));
    const bool is_digit = digits.find(byte) != std::string::npos;
    std::string bytes;
    EXPECT_EQ(FromHex("1" + byte, bytes), is_digit) << code;
    EXPECT_EQ(FromHex(byte + "1", bytes), is_digit) << code;
    ASSERT_TRUE(FromHex(ToHex(byte), bytes));
    EXPECT_EQ(bytes, byte);
  }
}

TEST(TextTest, EscapesBytesThatAreNoCharacter) {
  EXPECT_EQ(Escape("\x9b\xc3\xa9\xc3"), "\\x9b\xc3\xa9\\xc3");
}

TEST(TextTest, EscapesInvisibleCharactersAndNoOthers) {
  for (const char* hidden : {"\xc2\xa0", "\xc2\xad", "\xe2\x80\x8b", "\xe2\x80\xa8", "\xe3\x85\xa4",
                             "\xef\xbb\xbf", "\xf3\xa0\x81\x81"}) {
    EXPECT_EQ(Escape(hidden).size(), 4 * std::string(hidden).size()) << ToHex(hidden);
  }
  for (const char* plain : {"¡", "®", "‐", "‰", "⁰", "中", "😀"}) EXPECT_EQ(Escape(plain), plain);
}

TEST(TextTest, UnescapeUndoesEscapeAndTakesNothingElse) {
  std::string bytes;
  for (int code = 0; code < 65536; ++code) {
    const std::string pair = {static_cast<char>(code >> 8), static_cast<char>(code)};
    ASSERT_TRUE(Unescape(Escape(pair), bytes) && bytes == pair) << code;
  }
  for (const char* bad : {"\\", "a\\q", "\\x", "\\x4", "\\x4g", "\\x0x", "\\0"})
    EXPECT_FALSE(Unescape(bad, bytes)) << bad;
}

TEST(TextTest, AnExcerptEndsBetweenCharactersAndHasNoNul) {
  EXPECT_EQ(Excerpt(std::string(39, 'a') + "\xc3\xa9"), '"' + std::string(39, 'a') + "...\"");
  EXPECT_EQ(Excerpt(std::string("a\0b", 3)), "0x610062");
}

TEST(TextTest, SizesAndAgesChangeUnitWhereTheyShould) {
  EXPECT_EQ(DescribeSize(1023), "1023 B");
  EXPECT_EQ(DescribeSize(1024), "1.0 KiB");
  EXPECT_EQ(DescribeSize((1 << 20) - 1), "1.0 MiB");
  EXPECT_EQ(DescribeSize(UINT64_MAX), "16.0 EiB");
  EXPECT_EQ(DescribeAge(std::chrono::milliseconds(59'999)), "59.9s");
  EXPECT_EQ(DescribeAge(std::chrono::seconds(3599)), "59m 59s");
  EXPECT_EQ(DescribeAge(std::chrono::minutes(61)), "1h 1m");
  EXPECT_EQ(DescribeAge(std::chrono::hours(49)), "2d 1h");
}

TEST(TextTest, LongBoundsAreCutBetweenCharactersToWhereTheyDiffer) {
  const auto repeat = [](int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += "中";
    return text;
  };
  EXPECT_EQ(Notation().ShowBriefly(repeat(20)), repeat(10) + "...");
  EXPECT_EQ(Notation().ShowRange(KeyRange::Between(repeat(20) + "a", repeat(20) + "b")),
            "..." + repeat(10) + "a .. before ..." + repeat(10) + "b");
  EXPECT_EQ(Notation().ShowRange(KeyRange::Before(std::string("z\0", 2))), "\"\" .. z");
  EXPECT_EQ(Notation{.hex = true}.ShowRange(KeyRange::From("a")), "0x61 ..");
}

}  // namespace
}  // namespace tamis::tools
