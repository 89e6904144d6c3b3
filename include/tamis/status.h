// How Tamis reports failure. No call throws for an I/O error or bad input, and an absent key is a
// value, not an error.
#pragma once

#include "tamis/require_cxx20.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tamis {

// After a failed write, kNoSpace and kIoError leave its outcome unknown: the write is not visible
// now, but may be there, whole, after the next open. Every other code means that nothing was
// written.
enum class StatusCode : uint8_t {
  kOk,
  kInvalidArgument,     // a bad option, or a size past its limit
  kNotFound,            // no such database or column family
  kLocked,              // the database is open elsewhere
  kReadOnly,            // opened read-only, inherited through fork, or on a read-only file system
  kClosed,              // the database was closed, or the family dropped
  kNoSpace,             // the disk or the quota is full
  kIoError,             // any other failure of the file system
  kCorruption,          // stored bytes are damaged or missing
  kUnsupportedVersion,  // stored bytes come from a later release
  kConflict,            // a condition does not hold, or what a transaction read has changed
  kCancelled,           // the caller asked a long call to stop
};

// Returns a name such as "ok", "invalid argument" or "I/O error".
std::string_view StatusCodeName(StatusCode code);

// Success, or a code with a message that names the cause. It is cheap to copy.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(StatusCode code, std::string message);

  // What a write that failed with StatusCode::kConflict ran into.
  struct Conflict {
    std::string family;
    // For a range that a transaction read, this is a key in it that was written or range-deleted.
    // It is empty if the family was dropped.
    std::string key;
    // For a batch, this says which call of Expect it was, counted from 0. A transaction has none.
    std::optional<size_t> condition = std::nullopt;
  };
  // Makes a status with StatusCode::kConflict.
  Status(Conflict conflict, std::string message);

  bool ok() const { return error_ == nullptr; }
  StatusCode code() const { return ok() ? StatusCode::kOk : error_->code; }
  // The message is empty on success. The reference lives as long as this Status.
  const std::string& message() const;
  // Returns "ok", or the code's name, a colon and the message.
  std::string ToString() const;
  // Returns null unless this reports a conflict. The result lives as long as this Status.
  const Conflict* conflict() const {
    return !ok() && error_->conflict ? &*error_->conflict : nullptr;
  }

 private:
  struct Error {
    StatusCode code;
    std::string message;
    std::optional<Conflict> conflict = std::nullopt;
  };
  std::shared_ptr<const Error> error_;
};

namespace internal {
[[noreturn]] void AbortOnMissingValue(const Status& status);
}  // namespace internal

// A value, or the error that prevented it. There is no conversion to bool, because a Result<bool>
// would have two meanings. Taking the value of an error aborts the program with its message.
template <class T>
class [[nodiscard]] Result {
 public:
  using value_type = T;

  Result(T value) : value_(std::move(value)) {}
  // `error` must not be ok.
  Result(Status error) : status_(std::move(error)) {
    if (status_.ok()) internal::AbortOnMissingValue(status_);
  }

  bool ok() const { return value_.has_value(); }
  const Status& status() const& { return status_; }
  Status status() const&& { return status_; }

  // A temporary gives its value away, so no reference into it can dangle.
  T& value() & {
    if (!value_.has_value()) internal::AbortOnMissingValue(status_);
    return *value_;
  }
  const T& value() const& {
    if (!value_.has_value()) internal::AbortOnMissingValue(status_);
    return *value_;
  }
  T value() && { return std::move(value()); }

  T& operator*() & { return value(); }
  const T& operator*() const& { return value(); }
  T operator*() && { return std::move(value()); }

  T* operator->() & { return &value(); }
  const T* operator->() const& { return &value(); }
  void operator->() && = delete;

 private:
  Status status_;
  std::optional<T> value_;
};

}  // namespace tamis
