#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "table/row.h"
#include "tamis/status.h"

namespace tamis::internal {

// A cursor that is given this as its sequence returns every version of each key, as flushes and
// compactions need. Such a cursor moves only forward.
inline constexpr Sequence kAllVersions = kMaxSequence + 1;

// Walks the rows of one memstore or run as of a sequence number. For each key it returns only the
// newest version visible at that sequence, which may be a delete. So walking backwards is no harder
// for the caller than walking forwards.
//
// Each move returns the row, which is valid until the next move, or null at the end or on an error.
class Cursor {
 public:
  virtual ~Cursor() = default;

  // Moves to the first row whose key is not below `key`. Next may be called after it.
  virtual const Row* Seek(std::string_view key) = 0;
  virtual const Row* Next() = 0;

  // Moves to the last row below `key`, or to the very last for nullopt. Prev may be called after
  // it.
  virtual const Row* SeekBefore(std::optional<std::string_view> key) = 0;
  virtual const Row* Prev() = 0;

  virtual Status status() const { return {}; }
  // Makes a corruption error that says `what` is wrong with the present row, and where it is
  // stored.
  virtual Status DamagedRow(std::string_view what) const {
    return {StatusCode::kCorruption, "in memory: " + std::string(what)};
  }
};

}  // namespace tamis::internal
