#include "db/commit/pending_writes.h"

#include <algorithm>
#include <iterator>

namespace tamis::internal {

std::optional<Row> PendingWrites::Find(uint32_t family, std::string_view key) {
  for (; indexed_ < batches_.size(); ++indexed_) {
    for (Decoder in(batches_[indexed_]); !in.done();) Index(DecodeOperation(in));
  }
  const Key sought{family, key};
  if (const auto row = rows_.find(sought); row != rows_.end()) return row->second;
  const auto after = deleted_.upper_bound(sought);
  if (after == deleted_.begin() || std::prev(after)->second <= sought) return std::nullopt;
  return Row{key, {}, 0, 0, RowKind::kDelete};
}

void PendingWrites::Index(const Operation& operation) {
  Key begin{operation.family, operation.key};
  if (operation.names_one_key()) {
    rows_.insert_or_assign(begin, RowOf(operation, /*sequence=*/0));
    return;
  }
  // No family has the highest id, so an open end can be the start of the next family.
  Key end = operation.kind == Operation::Kind::kDeleteFrom ? Key{operation.family + 1, {}}
                                                           : Key{operation.family, operation.value};
  if (end <= begin) return;
  rows_.erase(rows_.lower_bound(begin), rows_.lower_bound(end));

  auto other = deleted_.upper_bound(begin);
  if (other != deleted_.begin() && std::prev(other)->second >= begin) --other;
  for (; other != deleted_.end() && other->first <= end; other = deleted_.erase(other)) {
    begin = std::min(begin, other->first);
    end = std::max(end, other->second);
  }
  deleted_.emplace(begin, end);
}

}  // namespace tamis::internal
