#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/cursor.h"
#include "tamis/status.h"

namespace tamis::internal {

// Merges cursors into one stream in key order, forward or backward. Of equal keys, the row of the
// newer cursor comes first in both directions.
//
// It is a tree of losers: a tournament in which each node remembers the cursor that lost there. So
// a step costs one comparison for each level. That nearly always compares just two integers, called
// ranks, which are made from the first sixteen bytes of each key.
class Merger {
 public:
  // `all_versions` says that the cursors were made with kAllVersions.
  explicit Merger(bool all_versions = false) : all_versions_(all_versions) {}

  // Add the cursors from the newest to the oldest, before the first seek.
  void Add(std::unique_ptr<Cursor> cursor) { sources_.push_back({.cursor = std::move(cursor)}); }

  // These move as the calls of Cursor do. Seek sets the direction forward, and SeekBefore backward.
  void Seek(std::string_view key);
  void SeekBefore(std::optional<std::string_view> key);
  // Moves one row in that direction. row() must not be null.
  void Advance() {
    if (sources_.size() > 1) return AdvanceMany();
    Cursor& cursor = *sources_.front().cursor;
    row_ = forward_ ? cursor.Next() : cursor.Prev();
    repeated_ = all_versions_ && row_ != nullptr && row_->older;
    if (row_ == nullptr) [[unlikely]]
      status_ = cursor.status();
  }

  bool forward() const { return forward_; }
  // Returns null at the end and after an error. The row's `older` flag refers only to the rows of
  // its own cursor; repeated() answers for the merged stream.
  const Row* row() const { return row_; }
  // Returns whether the previous row of the merged stream had the same key.
  bool repeated() const { return repeated_; }
  const Status& status() const { return status_; }
  Status DamagedRow(std::string_view what) const {
    return sources_[winner_].cursor->DamagedRow(what);
  }

 private:
  __extension__ using Rank = unsigned __int128;

  struct Source {
    Rank rank = 0;  // a lower one comes first; equal ones decide nothing
    const Row* row = nullptr;
    std::unique_ptr<Cursor> cursor;
  };

  void Take(Source& source, const Row* row);
  bool Before(size_t a, size_t b) const;
  bool BreakTie(size_t a, size_t b) const;
  void Start();
  void AdvanceMany();
  size_t Play(size_t node);

  const bool all_versions_;
  std::vector<Source> sources_;
  std::vector<size_t> losers_;  // node n has the children 2n and 2n + 1; source i is node size + i
  size_t winner_ = 0;
  const Row* row_ = nullptr;
  bool forward_ = true;
  bool repeated_ = false;
  std::string last_key_;  // kept only when its rank does not hold all of it
  Status status_;
};

}  // namespace tamis::internal
