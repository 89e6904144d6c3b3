#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "db/log/operation.h"
#include "table/row.h"

namespace tamis::internal {

// Writes that come before the one being checked, but are in no memstore yet. They are those ahead
// of it in a group that waits for one sync, or the earlier operations of its own batch.
class PendingWrites {
 public:
  // The encoded `operations` must outlive this. They are not read unless Find is called.
  void Add(std::string_view operations) { batches_.push_back(operations); }

  bool empty() const { return batches_.empty(); }
  const std::vector<std::string_view>& batches() const { return batches_; }
  // Returns the last write to the key. A range delete comes as a delete.
  std::optional<Row> Find(uint32_t family, std::string_view key);

 private:
  using Key = std::pair<uint32_t, std::string_view>;  // with its family's id first

  void Index(const Operation& operation);

  std::vector<std::string_view> batches_;
  size_t indexed_ = 0;
  std::map<Key, Row> rows_;     // None lies under a later range delete.
  std::map<Key, Key> deleted_;  // the deleted ranges, from begin to end, which do not overlap
};

}  // namespace tamis::internal
