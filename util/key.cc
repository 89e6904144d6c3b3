// The bytes are described in docs/keys.md, and are frozen.
#include "tamis/key.h"

#include <bit>
#include <cmath>

#include "util/coding.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

enum class FieldTag : char { kNegative = 2, kNonNegative = 3, kFloat = 4, kString = 5 };

constexpr std::string_view kIntegerField = "an integer";
constexpr std::string_view kFloatField = "a float";
constexpr std::string_view kStringField = "a string";

// Neither mark is a prefix of the other, so no encoded string is a prefix of another, whatever
// field follows.
constexpr std::string_view kEscapedZero{"\x00\xFF", 2};
constexpr std::string_view kEndOfString{"\x00\x01", 2};

constexpr uint64_t kTopBit = uint64_t{1} << 63;
constexpr uint64_t kOrderedNan = 0xFFF8'0000'0000'0000;

static_assert(kEncodedNumberSize == sizeof(FieldTag) + sizeof(uint64_t));

// Returns an empty view for a byte that is not a tag.
std::string_view FieldKind(char tag) {
  switch (FieldTag{tag}) {
    case FieldTag::kNegative:
    case FieldTag::kNonNegative:
      return kIntegerField;
    case FieldTag::kFloat:
      return kFloatField;
    case FieldTag::kString:
      return kStringField;
  }
  return {};
}

void PutNumberField(std::string& key, FieldTag tag, uint64_t bits) {
  key += static_cast<char>(tag);
  PutFixed(key, __builtin_bswap64(bits));
}

uint64_t ToOrderedBits(double value) {
  if (std::isnan(value)) return kOrderedNan;
  const auto bits = std::bit_cast<uint64_t>(value);
  return bits > kTopBit ? ~bits : bits | kTopBit;  // kTopBit itself is -0.0
}

double FromOrderedBits(uint64_t bits) {
  return std::bit_cast<double>(bits >= kTopBit ? bits - kTopBit : ~bits);
}

}  // namespace

void KeyEncoder::AddSigned(int64_t value) {
  PutNumberField(key_, value < 0 ? FieldTag::kNegative : FieldTag::kNonNegative,
                 static_cast<uint64_t>(value));
}

void KeyEncoder::AddUnsigned(uint64_t value) {
  PutNumberField(key_, FieldTag::kNonNegative, value);
}

void KeyEncoder::AddDouble(double value) {
  PutNumberField(key_, FieldTag::kFloat, ToOrderedBits(value));
}

void KeyEncoder::AddString(std::string_view value) {
  key_ += static_cast<char>(FieldTag::kString);
  for (size_t zero = value.find('\0'); zero != std::string_view::npos; zero = value.find('\0')) {
    key_.append(value.substr(0, zero)).append(kEscapedZero);
    value.remove_prefix(zero + 1);
  }
  key_.append(value).append(kEndOfString);
}

std::string KeyEncoder::FinishInsideString() {
  key_.resize(key_.size() - kEndOfString.size());
  return Finish();
}

uint64_t KeyDecoder::NextInteger(int64_t least, uint64_t most) {
  if (!StartField(kIntegerField)) return 0;
  const bool negative = FieldTag{rest_.front()} == FieldTag::kNegative;
  const uint64_t bits = TakeNumber();
  const auto as_signed = static_cast<int64_t>(bits);
  if (negative && as_signed >= 0) {
    Fail("is a malformed integer");
  } else if (negative ? as_signed < least : bits > most) {
    Fail(Concat("is ", negative ? Concat(as_signed) : Concat(bits), ", but its type holds ", least,
                " to ", most));
  }
  return status_.ok() ? bits : 0;
}

double KeyDecoder::NextDouble() {
  if (!StartField(kFloatField)) return 0;
  const uint64_t bits = TakeNumber();
  const double value = FromOrderedBits(bits);
  if (ToOrderedBits(value) != bits) Fail("is a malformed float");
  return status_.ok() ? value : 0;
}

float KeyDecoder::NextFloat() {
  const double value = NextDouble();
  const bool fits =
      !std::isfinite(value) ||
      (std::abs(value) <= std::numeric_limits<float>::max() && static_cast<float>(value) == value);
  if (!fits) Fail(Concat("is ", value, ", which needs a double"));
  return fits ? static_cast<float>(value) : 0;
}

std::string KeyDecoder::NextString() {
  if (!StartField(kStringField)) return {};
  rest_.remove_prefix(sizeof(FieldTag));
  std::string value;
  while (true) {
    const size_t zero = rest_.find('\0');
    if (zero == std::string_view::npos || zero + 1 == rest_.size()) {
      Fail("is cut short");
      return {};
    }
    const std::string_view mark = rest_.substr(zero, 2);
    value += rest_.substr(0, zero);
    rest_.remove_prefix(zero + mark.size());
    if (mark == kEndOfString) return value;
    if (mark != kEscapedZero) {
      Fail("is a malformed string");
      return {};
    }
    value += '\0';
  }
}

Status KeyDecoder::Finish() const {
  if (!status_.ok() || rest_.empty()) return status_;
  return InvalidArgument("the key goes on for ", rest_.size(),
                         rest_.size() == 1 ? " byte" : " bytes", " after field ", field_);
}

// Checks that the next field is of this kind, without consuming its tag.
bool KeyDecoder::StartField(std::string_view kind) {
  ++field_;
  if (rest_.empty()) {
    Fail("is missing");
  } else if (const std::string_view found = FieldKind(rest_.front()); found.empty()) {
    Fail("was not made by EncodeKey");
  } else if (found != kind) {
    Fail(Concat("is ", found, ", not ", kind));
  }
  return status_.ok();
}

uint64_t KeyDecoder::TakeNumber() {
  if (rest_.size() < kEncodedNumberSize) {
    Fail("is cut short");
    return 0;
  }
  const uint64_t bits = __builtin_bswap64(Load<uint64_t>(rest_.data() + sizeof(FieldTag)));
  rest_.remove_prefix(kEncodedNumberSize);
  return bits;
}

void KeyDecoder::Fail(std::string_view why) {
  if (status_.ok()) status_ = InvalidArgument("field ", field_, " of the key ", why);
}

}  // namespace tamis::internal
