#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "table/row.h"
#include "tamis/status.h"

namespace tamis::internal {

// For a cursor's sequence: give every version, as flushes and compactions need. Forward only.
inline constexpr Sequence kAllVersions = kMaxSequence + 1;

// Walks one memstore or run. Of each key it gives only the newest version that its sequence can
// see, which may be a delete; so walking backwards is no harder for the caller than forwards.
//
// A move gives the row, which lasts until the next move, or null at the end or on an error.
class Cursor {
 public:
  virtual ~Cursor() = default;

  // The first row not below `key`. Next may follow.
  virtual const Row* Seek(std::string_view key) = 0;
  virtual const Row* Next() = 0;

  // The last row below `key`, or the last of all. Prev may follow.
  virtual const Row* SeekBefore(std::optional<std::string_view> key) = 0;
  virtual const Row* Prev() = 0;

  virtual Status status() const { return {}; }
  // An error that says `what` of the present row, and where it is stored.
  virtual Status DamagedRow(std::string_view what) const {
    return {StatusCode::kCorruption, "in memory: " + std::string(what)};
  }
};

}  // namespace tamis::internal
