#include "tamis/status.h"

#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "util/error.h"

namespace tamis {

std::string_view StatusCodeName(StatusCode code) {
  switch (code) {
    case StatusCode::kOk:
      return "ok";
    case StatusCode::kInvalidArgument:
      return "invalid argument";
    case StatusCode::kNotFound:
      return "not found";
    case StatusCode::kLocked:
      return "locked";
    case StatusCode::kReadOnly:
      return "read-only";
    case StatusCode::kClosed:
      return "closed";
    case StatusCode::kNoSpace:
      return "no space";
    case StatusCode::kIoError:
      return "I/O error";
    case StatusCode::kCorruption:
      return "corruption";
    case StatusCode::kUnsupportedVersion:
      return "unsupported version";
    case StatusCode::kConflict:
      return "conflict";
    case StatusCode::kCancelled:
      return "cancelled";
  }
  return "unknown";
}

Status::Status(StatusCode code, std::string message) {
  if (code != StatusCode::kOk) error_ = std::make_shared<Error>(Error{code, std::move(message)});
}

Status::Status(Conflict conflict, std::string message)
    : error_(std::make_shared<Error>(
          Error{StatusCode::kConflict, std::move(message), std::move(conflict)})) {}

const std::string& Status::message() const {
  if (!ok()) return error_->message;
  static const std::string empty;
  return empty;
}

std::string Status::ToString() const {
  return ok() ? "ok" : internal::Concat(StatusCodeName(code()), ": ", message());
}

namespace internal {

void AbortOnMissingValue(const Status& status) {
  const std::string text = Concat("tamis: a Result has no value: ", status.ToString(), "\n");
  static_cast<void>(std::fputs(text.c_str(), stderr));
  std::abort();
}

void AppendText(std::string& text, double number) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

std::string QuotedKey(std::string_view key) {
  constexpr size_t kLongest = 100;
  return key.size() <= kLongest ? Quoted(key) : Quoted(key.substr(0, kLongest)) + "...";
}

std::string Quoted(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string quoted = "\"";
  for (const char character : text) {
    const auto byte = static_cast<uint8_t>(character);
    if (byte < ' ' || byte == 0x7F || byte == '"' || byte == '\\') {
      quoted += {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]};
    } else {
      quoted += character;
    }
  }
  return quoted + '"';
}

Status Corruption(const std::filesystem::path& file, uint64_t offset, std::string_view what) {
  return Error(StatusCode::kCorruption, file, " at offset ", offset, ": ", what);
}

Status Closed() {
  return Error(StatusCode::kClosed, "the database is closed, or the family was dropped");
}

Status Cancelled() { return Error(StatusCode::kCancelled, "the call was asked to stop"); }

Status UnsupportedFormat(const std::filesystem::path& file, std::string_view what) {
  return Error(StatusCode::kUnsupportedVersion, file, " has ", what,
               ", which needs a later release of Tamis");
}

Status MissingIsCorruption(const Status& status) {
  if (status.code() != StatusCode::kNotFound) return status;
  return Error(StatusCode::kCorruption, "a file of the database is missing: ", status.message());
}

}  // namespace internal
}  // namespace tamis
