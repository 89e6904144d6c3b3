// Keys made of typed fields, whose bytes sort as the tuple of the fields does. The encoding never
// changes; docs/keys.md describes it.
//
//   std::string key = EncodeKey(user_id, "inbox", -2.5);
//   KeyRange inbox = KeyRange::Prefix(EncodeKey(user_id, "inbox"));
//   Result<std::tuple<uint64_t, std::string, double>> fields =
//       DecodeKey<uint64_t, std::string, double>(key);
#pragma once

#include "tamis/require_cxx20.h"

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tamis/status.h"

namespace tamis {

namespace internal {

template <class T, class... Choices>
concept IsOneOf = (std::same_as<std::remove_cvref_t<T>, Choices> || ...);

// Plain char is left out: its sign depends on the processor, and it may be meant as a string.
template <class T>
concept KeyInteger = IsOneOf<T, bool, signed char, unsigned char, short, unsigned short, int,
                             unsigned, long, unsigned long, long long, unsigned long long>;
template <class T>
concept KeyFloat = IsOneOf<T, float, double>;
template <class T>
concept KeyString = std::convertible_to<const T&, std::string_view> && !IsOneOf<T, std::nullptr_t>;

class KeyEncoder {
 public:
  template <class T>
  void Add(const T& field) {
    if constexpr (KeyFloat<T>) {
      AddDouble(static_cast<double>(field));
    } else if constexpr (KeyString<T>) {
      AddString(field);
    } else if constexpr (std::is_signed_v<T>) {
      AddSigned(field);
    } else {
      AddUnsigned(field);
    }
  }

  std::string Finish() { return std::move(key_); }
  // Returns the key without the end mark of its last field, which must be a string.
  std::string FinishInsideString();

 private:
  void AddSigned(int64_t value);
  void AddUnsigned(uint64_t value);
  void AddDouble(double value);
  void AddString(std::string_view value);

  std::string key_;
};

// The decoder keeps its first error, and the fields after that read as zero or empty.
class KeyDecoder {
 public:
  explicit KeyDecoder(std::string_view key) : rest_(key) {}

  template <class T>
  T Next() {
    if constexpr (std::same_as<T, std::string>) {
      return NextString();
    } else if constexpr (std::same_as<T, double>) {
      return NextDouble();
    } else if constexpr (std::same_as<T, float>) {
      return NextFloat();
    } else {
      using Limits = std::numeric_limits<T>;
      return static_cast<T>(NextInteger(Limits::min(), static_cast<uint64_t>(Limits::max())));
    }
  }

  Status Finish() const;

 private:
  // Returns a negative number in two's complement.
  uint64_t NextInteger(int64_t least, uint64_t most);
  double NextDouble();
  float NextFloat();
  std::string NextString();

  bool StartField(std::string_view kind);
  uint64_t TakeNumber();
  void Fail(std::string_view why);

  std::string_view rest_;
  size_t field_ = 0;  // the number of the field being read, from 1
  Status status_;
};

}  // namespace internal

// A field is an integer of up to 64 bits, a bool, a float, a double, or anything that converts to
// std::string_view.
template <class T>
concept KeyField = internal::KeyInteger<T> || internal::KeyFloat<T> || internal::KeyString<T>;

// A decoded field has one of the same types, except that a string must be a std::string.
template <class T>
concept DecodedKeyField =
    std::same_as<T, std::remove_cvref_t<T>> &&
    (internal::KeyInteger<T> || internal::KeyFloat<T> || std::same_as<T, std::string>);

// The bytes that any integer or float takes in a key, for FamilyOptions::prefix_length.
inline constexpr size_t kEncodedNumberSize = 9;

// Only values count, not the width or sign of their types: 7 and uint64_t{7} give the same key, but
// 7.0 gives another. -0.0 is 0.0, and all NaNs are one value above infinity.
//
// KeyRange::Prefix of a key holds exactly the keys that start with the same fields.
template <KeyField... Fields>
[[nodiscard]] std::string EncodeKey(const Fields&... fields) {
  internal::KeyEncoder encoder;
  (encoder.Add(fields), ...);
  return encoder.Finish();
}

template <KeyField... Fields>
[[nodiscard]] std::string EncodeKey(const std::tuple<Fields...>& fields) {
  return std::apply([](const auto&... each) { return EncodeKey(each...); }, fields);
}

// Like EncodeKey, but the last field is only the start of a string. The result is meant for
// KeyRange::Prefix, and is not a key that can be decoded.
template <KeyField... Fields>
  requires internal::KeyString<
      std::tuple_element_t<sizeof...(Fields), std::tuple<int, const Fields&...>>>
[[nodiscard]] std::string EncodeStringPrefix(const Fields&... fields) {
  internal::KeyEncoder encoder;
  (encoder.Add(fields), ...);
  return encoder.FinishInsideString();
}

// Returns StatusCode::kInvalidArgument unless all of `key` is what EncodeKey gives for some values
// of these types. A number is never rounded or wrapped to fit.
template <DecodedKeyField... Fields>
Result<std::tuple<Fields...>> DecodeKey(std::string_view key) {
  internal::KeyDecoder decoder(key);
  // Braces evaluate from left to right.
  std::tuple<Fields...> fields{decoder.Next<Fields>()...};
  if (Status status = decoder.Finish(); !status.ok()) return status;
  return fields;
}

}  // namespace tamis
