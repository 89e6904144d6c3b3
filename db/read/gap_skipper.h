#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "db/tree/gaps.h"
#include "db/tree/mask.h"
#include "db/tree/view.h"
#include "table/cursor.h"

namespace tamis::internal {

// Makes the cursors of one scan seek past the gaps that earlier scans have found.
class GapSkipper {
 public:
  // The gaps must hold for the scan. The view must outlive this, and this the cursors.
  GapSkipper(GapList::Gaps gaps, const View& view);

  std::unique_ptr<Cursor> Wrap(std::unique_ptr<Cursor> cursor, size_t source);
  // Returns the time from which all its gaps hold.
  uint64_t time() const { return time_; }

 private:
  Mask MaskOf(std::string_view key, size_t source) const;
  bool HasNothingNew(size_t source, std::string_view begin, std::string_view end,
                     Sequence since) const;

  const GapList::Gaps gaps_;
  const View& view_;
  std::vector<RangeDelete> layer_;  // the gaps, as the range deletes that they act like
  uint64_t time_ = 0;
  uint64_t skips_ = 0;
};

}  // namespace tamis::internal
