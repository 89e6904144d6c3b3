// <tamis/key.h>: typed and composite keys.
#include "tamis/key.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <compare>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

using namespace std::string_literals;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr StatusCode kRefused = StatusCode::kInvalidArgument;

template <class... Fields>
constexpr bool kEncodes = requires(const Fields&... fields) { EncodeKey(fields...); };
template <class... Fields>
constexpr bool kEncodesPrefix =
    requires(const Fields&... fields) { EncodeStringPrefix(fields...); };
template <class... Fields>
constexpr bool kDecodes = requires { DecodeKey<Fields...>(""); };

static_assert(kEncodes<bool, int8_t, size_t, long long, float, const char*, std::string_view>);
static_assert(!kEncodes<char> && !kEncodes<char8_t> && !kEncodes<wchar_t>);
static_assert(!kEncodes<long double> && !kEncodes<int*> && !kEncodes<std::nullptr_t>);
static_assert(!kEncodes<StatusCode> && !kEncodes<std::tuple<int, char>>);
static_assert(kEncodesPrefix<int, std::string> && !kEncodesPrefix<std::string, int>);
static_assert(!kEncodesPrefix<>);
static_assert(kDecodes<bool, uint8_t, float, std::string>);
static_assert(!kDecodes<std::string_view> && !kDecodes<char> && !kDecodes<const int&>);

// Spaces in `hex` are skipped.
std::string FromHex(std::string hex) {
  std::erase(hex, ' ');
  std::string bytes;
  for (size_t i = 0; i < hex.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
  }
  return bytes;
}

// Stored keys have these bytes, so no line here may ever change.
TEST(TypedKey, IsFrozen) {
  const auto expect = []<class... Fields>(const std::string& hex, const Fields&... fields) {
    EXPECT_EQ(EncodeKey(fields...), FromHex(hex)) << hex;
    EXPECT_EQ(Must(DecodeKey<Fields...>(FromHex(hex))), std::tuple(fields...)) << hex;
  };
  expect("");
  expect("02 8000000000000000", INT64_MIN);
  expect("02 FFFFFFFFFFFFFF80", int8_t{-128});
  expect("02 FFFFFFFFFFFFFFFF", -1);
  expect("03 0000000000000000", 0);
  expect("03 0000000000000000", false);
  expect("03 0000000000000001", true);
  expect("03 0102030405060708", 0x0102030405060708);
  expect("03 7FFFFFFFFFFFFFFF", INT64_MAX);
  expect("03 FFFFFFFFFFFFFFFF", UINT64_MAX);

  expect("04 000FFFFFFFFFFFFF", -kInfinity);
  expect("04 3FFBFFFFFFFFFFFF", -2.5);
  expect("04 7FFFFFFFFFFFFFFE", -std::numeric_limits<double>::denorm_min());
  expect("04 8000000000000000", 0.0);
  expect("04 8000000000000001", std::numeric_limits<double>::denorm_min());
  expect("04 BFB999999999999A", 0.1);
  expect("04 BFB99999A0000000", 0.1F);
  expect("04 BFF0000000000000", 1.0);
  expect("04 FFF0000000000000", kInfinity);
  EXPECT_EQ(EncodeKey(kNan), FromHex("04 FFF8000000000000"));

  expect("05 0001", ""s);
  expect("05 616461 0001", "ada"s);
  expect("05 00FF 01 00FF FF 00FF 0001", "\0\x01\0\xFF\0"s);
  expect("03 0000000000000007 05 61 0001 04 3FFBFFFFFFFFFFFF", 7, "a"s, -2.5);
  EXPECT_EQ(EncodeStringPrefix(7, "a\0"s), FromHex("03 0000000000000007 05 61 00FF"));
}

TEST(TypedKey, DependsOnValuesAndNotOnTheirTypes) {
  EXPECT_EQ(EncodeKey(7, 7U, uint8_t{7}), EncodeKey(uint64_t{7}, int16_t{7}, 7LL));
  EXPECT_EQ(EncodeKey(int8_t{-7}, 0.5F), EncodeKey(int64_t{-7}, 0.5));
  EXPECT_LT(EncodeKey(-1), EncodeKey(0U));
  EXPECT_LT(EncodeKey(INT64_MAX), EncodeKey(uint64_t{1} << 63));

  const char* const pointer = "a";
  EXPECT_EQ(EncodeKey("a", pointer), EncodeKey("a"s, std::string_view("a")));
  EXPECT_EQ(EncodeKey(std::string_view()), EncodeKey(""));

  int number = 7;
  std::string text = "a";
  EXPECT_EQ(EncodeKey(std::tie(number, text)), EncodeKey(7) + EncodeKey("a"));
}

TEST(TypedKey, HasOneZeroAndOneNan) {
  EXPECT_EQ(EncodeKey(-0.0, -0.0F), EncodeKey(0.0, 0.0));
  EXPECT_FALSE(std::signbit(std::get<0>(Must(DecodeKey<double>(EncodeKey(-0.0))))));
  for (const double nan :
       {-kNan, std::bit_cast<double>(0x7FF0'0000'0000'0001), std::bit_cast<double>(UINT64_MAX)}) {
    EXPECT_EQ(EncodeKey(nan), EncodeKey(kNan));
  }
  const auto [wide, narrow] = Must(DecodeKey<double, float>(EncodeKey(kNan, std::nanf("1"))));
  EXPECT_TRUE(std::isnan(wide) && std::isnan(narrow));
}

TEST(TypedKey, NeverChangesANumberToFitIt) {
  EXPECT_EQ(Must(DecodeKey<uint8_t, int8_t>(EncodeKey(255, 127))), std::tuple(255, 127));
  EXPECT_ERROR(DecodeKey<uint8_t>(EncodeKey(256)), kRefused, {"is 256", "holds 0 to 255"});
  EXPECT_ERROR(DecodeKey<int8_t>(EncodeKey(128)), kRefused, {"is 128", "-128 to 127"});
  EXPECT_ERROR(DecodeKey<int8_t>(EncodeKey(-129)), kRefused, {"is -129"});
  EXPECT_ERROR(DecodeKey<uint64_t>(EncodeKey(-1)), kRefused, {"is -1,"});
  EXPECT_ERROR(DecodeKey<int64_t>(EncodeKey(UINT64_MAX)), kRefused, {"is 18446744073709551615"});
  EXPECT_ERROR(DecodeKey<bool>(EncodeKey(2)), kRefused, {"holds 0 to 1"});

  for (const double value : {0.1, -1e300, 1e-300}) {
    EXPECT_ERROR(DecodeKey<float>(EncodeKey(value)), kRefused, {"needs a double"});
  }
  using Limits = std::numeric_limits<float>;
  for (const float value : {Limits::lowest(), Limits::denorm_min(), Limits::infinity()}) {
    EXPECT_EQ(Must(DecodeKey<float>(EncodeKey(value))), std::tuple(value));
  }
}

TEST(TypedKey, SaysWhichFieldIsWrongAndHow) {
  const auto decode = DecodeKey<int, std::string, double>;
  EXPECT_ERROR(decode(""), kRefused, {"field 1 of the key is missing"});
  EXPECT_ERROR(decode("user:1"), kRefused, {"field 1", "not made by EncodeKey"});
  EXPECT_ERROR(decode(EncodeKey(1, "a")), kRefused, {"field 3", "missing"});
  EXPECT_ERROR(decode(EncodeKey(1, 2, 3)), kRefused, {"field 2", "an integer, not a string"});
  EXPECT_ERROR(decode(EncodeKey(1, "a", 3)), kRefused, {"field 3", "an integer, not a float"});
  EXPECT_ERROR(decode(EncodeKey(1, "a", 3.0, 4)), kRefused, {"9 bytes after field 3"});
  EXPECT_ERROR(decode(EncodeStringPrefix(1, "a")), kRefused, {"field 2", "cut short"});
  EXPECT_ERROR(decode(FromHex("03 00000000000000")), kRefused, {"field 1", "cut short"});

  EXPECT_ERROR(DecodeKey<int>(FromHex("02 0000000000000001")), kRefused, {"malformed integer"});
  EXPECT_ERROR(DecodeKey<std::string>(FromHex("05 0002 0001")), kRefused, {"malformed string"});
  // -0.0, and NaNs other than the one.
  for (const char* hex : {"04 7FFFFFFFFFFFFFFF", "04 FFF8000000000001", "04 0007FFFFFFFFFFFF"}) {
    EXPECT_ERROR(DecodeKey<double>(FromHex(hex)), kRefused, {"malformed float"});
  }
}

// Few letters, so that strings often start one another, and those that the encoding itself uses.
std::string RandomText(Random& random) {
  std::string text(random.Below(4), '\0');
  for (char& letter : text) letter = random.OneOf({'\0', '\0', '\x01', '\x05', 'a', '\xFF'});
  return text;
}

// Often at an edge or repeated, so that the later fields of a tuple get to decide.
uint64_t RandomBits(Random& random) {
  if (random.OneIn(4)) return random.Next() >> random.Below(64);
  return random.OneOf<uint64_t>({0, 255, uint64_t{1} << 63}) - random.Below(2);
}

double RandomDouble(Random& random) {
  if (random.OneIn(2)) return std::bit_cast<double>(random.Next());
  return random.OneOf({-kInfinity, -1.0, -0.0, 0.0, 5e-324, kInfinity, kNan, -kNan});
}

using Fields = std::tuple<int64_t, std::string, double, std::string, uint64_t>;
constexpr auto kDecodeFields = DecodeKey<int64_t, std::string, double, std::string, uint64_t>;

// Drawn afresh from some field on.
Fields Vary(Fields fields, Random& random) {
  const uint64_t kept = random.Below(5);
  if (kept < 1) std::get<0>(fields) = static_cast<int64_t>(RandomBits(random));
  if (kept < 2) std::get<1>(fields) = RandomText(random);
  if (kept < 3) std::get<2>(fields) = RandomDouble(random);
  if (kept < 4) std::get<3>(fields) = RandomText(random);
  std::get<4>(fields) = RandomBits(random);
  return fields;
}

// A tuple that C++ compares in the promised order, NaN included.
auto Comparable(const Fields& fields) {
  const auto& [a, b, c, d, e] = fields;
  return std::tuple(a, b, std::isnan(c), std::isnan(c) ? 0 : c, d, e);
}

TEST(TypedKey, SortsAsItsTupleAndDecodesToIt) {
  Random random(1);
  Fields before;
  for (int i = 0; i < 50'000; ++i) {
    const Fields after = Vary(before, random);
    const std::string key = EncodeKey(after);
    ASSERT_TRUE((EncodeKey(before) <=> key) == (Comparable(before) <=> Comparable(after)))
        << Show(EncodeKey(before)) << " and " << Show(key);
    ASSERT_EQ(Comparable(Must(kDecodeFields(key))), Comparable(after));
    before = after;
  }
}

TEST(TypedKey, DecodesOnlyWhatItWouldEncode) {
  Random random(2);
  Fields fields;
  int accepted = 0;
  int refused = 0;
  for (int i = 0; i < 50'000; ++i) {
    fields = Vary(fields, random);
    std::string bytes = EncodeKey(fields);
    if (random.OneIn(10)) {
      bytes = random.Bytes(random.Below(40));
    } else if (random.OneIn(4)) {
      bytes.resize(random.Below(bytes.size()));
    } else {
      const size_t place = random.Below(bytes.size() + 1);
      const size_t count = random.Below(3);
      bytes.replace(place, count, random.OneIn(2) ? RandomText(random) : random.Bytes(count));
    }
    // With no terminator or spare capacity behind it, a sanitizer sees a read past the end.
    const std::vector<char> exact(bytes.begin(), bytes.end());
    const Result<Fields> decoded = kDecodeFields({exact.data(), exact.size()});
    if (decoded.ok()) {
      ASSERT_EQ(EncodeKey(*decoded), bytes);
      ++accepted;
    } else {
      ASSERT_ERROR(decoded, kRefused);
      ++refused;
    }
  }
  EXPECT_GT(accepted, 10'000);
  EXPECT_GT(refused, 10'000);
}

TEST(TypedKey, PrefixScansGiveExactlyTheTuplesThatMatch) {
  using Row = std::tuple<int, std::string, std::string>;
  constexpr int kRuns = 4;
  constexpr int kIds = 20;
  // The second length ends inside, at the end of, or past the first string.
  for (const size_t prefix_length : {kEncodedNumberSize, kEncodedNumberSize + 4}) {
    TestDb db({.family = FamilyOptions{.prefix_length = prefix_length, .auto_compaction = false}});
    Random random(3);
    std::map<Row, std::string> model;
    // The runs overlap, but each id is in only one of them.
    for (int run = 0; run < kRuns; ++run) {
      for (int id = run - kIds; id < kIds; id += kRuns) {
        for (int i = 0; i < 40; ++i) {
          const Row row{id, RandomText(random), RandomText(random)};
          model[row] = std::to_string(i);
          ASSERT_OK(db->Put(EncodeKey(row), model[row]));
        }
      }
      ASSERT_OK(db->Flush());
    }

    const auto expect = [&](const std::string& prefix, const auto& matches) {
      std::vector<std::pair<Row, std::string>> wanted;
      for (const auto& [row, value] : model) {
        if (std::apply(matches, row)) wanted.emplace_back(row, value);
      }
      std::vector<std::pair<Row, std::string>> found;
      for (const auto& [key, value] : Scan(db->DefaultFamily(), KeyRange::Prefix(prefix))) {
        found.emplace_back(Must(DecodeKey<int, std::string, std::string>(key)), value);
      }
      EXPECT_TRUE(found == wanted) << Show(prefix);
    };
    using Text = const std::string&;
    for (int id = -kIds - 1; id <= kIds; ++id) {
      expect(EncodeKey(id), [&](int a, Text, Text) { return a == id; });
      for (int i = 0; i < 10; ++i) {
        const std::string x = RandomText(random);
        const std::string y = RandomText(random);
        expect(EncodeKey(id, x), [&](int a, Text b, Text) { return a == id && b == x; });
        expect(EncodeStringPrefix(id, x),
               [&](int a, Text b, Text) { return a == id && b.starts_with(x); });
        expect(EncodeStringPrefix(id, x, y),
               [&](int a, Text b, Text c) { return a == id && b == x && c.starts_with(y); });
      }
    }
    // Three runs in four lack the id.
    EXPECT_GT(db.metric(Metric::kPrefixRejections), db.metric(Metric::kPrefixProbes) * 2 / 3);
  }
}

}  // namespace
}  // namespace tamis::test
