#include "tools/common/text.h"

#include <string>

#include <gtest/gtest.h>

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

TEST(TextTest, AnExcerptEndsBetweenCharactersAndHasNoNul) {
  EXPECT_EQ(Excerpt(std::string(39, 'a') + "\xc3\xa9"), '"' + std::string(39, 'a') + "...\"");
  EXPECT_EQ(Excerpt(std::string("a\0b", 3)), "0x610062");
}

}  // namespace
}  // namespace tamis::tools
