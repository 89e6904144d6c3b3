// The integers, strings and tagged fields that every file format is made of.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace tamis::internal {

static_assert(std::endian::native == std::endian::little, "the formats are read in place");

template <class T>
T Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

template <class T>
void Store(char* bytes, T value) {
  std::memcpy(bytes, &value, sizeof(value));
}

// Returns the end of what it wrote. It avoids std::ranges::copy, of which GCC makes a slow loop.
inline char* StoreBytes(char* out, std::string_view bytes) {
  return std::copy(bytes.begin(), bytes.end(), out);
}

template <class T>
void PutFixed(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

inline constexpr size_t kMaxVarintSize = 10;

// A varint has seven bits in each byte, lowest first, and the top bit says that more follow.
// Returns the end of what it wrote.
inline char* StoreVarint(char* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

inline void PutVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

inline void PutString(std::string& out, std::string_view bytes) {
  PutVarint(out, bytes.size());
  out.append(bytes);
}

// Reads bytes that may be damaged. A read past the end gives zero or nothing and clears ok(), so a
// caller may read a whole structure and check once.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : next_(bytes.data()), end_(next_ + bytes.size()) {}

  bool ok() const { return ok_; }
  // This is also true after a failure, so that loops end.
  bool done() const { return next_ == end_; }
  size_t remaining() const { return static_cast<size_t>(end_ - next_); }

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && next_ != end_; shift += 7) {
      const auto byte = static_cast<uint8_t>(*next_++);
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    Fail();
    return 0;
  }

  // Reads a varint, and fails if it exceeds `most`.
  template <class T>
  T VarintUpTo(T most) {
    const uint64_t value = Varint();
    if (value <= static_cast<uint64_t>(most)) return static_cast<T>(value);
    Fail();
    return T{};
  }

  template <class T>
  T Fixed() {
    const std::string_view bytes = Bytes(sizeof(T));
    return bytes.empty() ? T{} : Load<T>(bytes.data());
  }

  std::string_view Bytes(uint64_t size) {
    if (size > remaining()) [[unlikely]] {
      Fail();
      size = 0;
    }
    next_ += size;
    return {next_ - size, size};
  }

  std::string_view String() { return Bytes(Varint()); }
  std::string_view Rest() { return Bytes(remaining()); }

  void Fail() {
    ok_ = false;
    next_ = end_;
  }

 private:
  const char* next_;
  const char* end_;
  bool ok_ = true;
};

// A section is a varint tag and a string. A reader may skip an unknown section only if its tag is
// even, and ignores bytes at the end of a known one. So a later release can add to a format, and
// say whether earlier ones may still read it.
inline bool MaySkipSection(uint64_t tag) { return tag % 2 == 0; }

template <class Tag>
void PutSection(std::string& out, Tag tag, std::string_view body) {
  PutVarint(out, static_cast<uint64_t>(tag));
  PutString(out, body);
}

template <class... Numbers>
void PutVarints(std::string& out, Numbers... numbers) {
  (PutVarint(out, static_cast<uint64_t>(numbers)), ...);
}

}  // namespace tamis::internal
