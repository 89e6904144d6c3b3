#include "db/read/gap_skipper.h"

#include <algorithm>
#include <utility>

namespace tamis::internal {

GapSkipper::GapSkipper(GapList::Gaps gaps, const View& view) : gaps_(std::move(gaps)), view_(view) {
  for (const std::shared_ptr<const Gap>& gap : gaps_) {
    layer_.push_back({gap->begin, gap->end, gap->sequence + 1});
    time_ = std::max(time_, gap->time);
  }
  layer_ = Flatten(std::move(layer_));
}

std::unique_ptr<Cursor> GapSkipper::Wrap(std::unique_ptr<Cursor> cursor, size_t source) {
  if (layer_.empty()) return cursor;
  const auto masks = [this, source](std::string_view key) { return MaskOf(key, source); };
  return ApplyMasks(std::move(cursor), masks, skips_);
}

Mask GapSkipper::MaskOf(std::string_view key, size_t source) const {
  Mask mask;
  if (mask.Ask(layer_, key, kAllVersions))
    mask.hides_all = HasNothingNew(source, mask.begin, *mask.end, mask.sequence - 1);
  return mask;
}

// Says whether the source can be left out between those keys, which were all dead at `since`.
bool GapSkipper::HasNothingNew(size_t source, std::string_view begin, std::string_view end,
                               Sequence since) const {
  const auto is_old = [&](const std::shared_ptr<const Run>& run) {
    return std::ranges::all_of(run->Overlapping(begin, end), [since](const FileRef& file) {
      return file.table->newest_sequence() <= since;
    });
  };
  const size_t memstores = view_.memstores.size();
  if (source >= memstores) return is_old(view_.runs[source - memstores]);
  if (view_.memstores[source]->last_row_sequence() <= since) return true;
  // A memstore's later deletes matter only if they hide a later put, there or beneath.
  const auto is_put_inside = [&](const MemEntry& row) {
    return row.kind() == RowKind::kPut && row.key() >= begin && row.key() < end;
  };
  for (size_t i = source; i < memstores; ++i) {
    if (!view_.memstores[i]->RulesOut(since, is_put_inside)) return false;
  }
  return std::ranges::all_of(view_.runs, is_old);
}

}  // namespace tamis::internal
