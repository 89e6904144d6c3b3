#include "tests/stress/transaction_model.h"

#include <algorithm>
#include <span>

namespace tamis::test {

bool TransactionModel::writes_to_dropped_family() const {
  return std::ranges::any_of(writes_,
                             [](const PlannedWrite& write) { return write.family.empty(); });
}

std::optional<TimedRows> TransactionModel::Sees(const std::string& family,
                                                const KeyRange& range) const {
  return RowsAfter(writes_, began_, snapshot_, began_, family, range);
}

bool TransactionModel::IsSpoiledByReading(const std::string& family) const {
  return std::ranges::any_of(writes_, [&](const PlannedWrite& write) {
    return write.family == family && std::holds_alternative<PlannedWrite::Increment>(write.what) &&
           !Sees(family, write.keys());
  });
}

void TransactionModel::NoteChange(const Change& change) {
  for (const Mutation& mutation : change) {
    const std::string& family = mutation.family;
    if (const auto* put = std::get_if<Mutation::Put>(&mutation.what)) {
      written_by_others_.emplace_back(family, OnlyKey(put->key));
    } else if (const auto* range = std::get_if<KeyRange>(&mutation.what)) {
      written_by_others_.emplace_back(family, *range);
    } else {
      // A later family of the same name has nothing to do with this one.
      for (Read& read : reads_) {
        if (read.family != family || read.dropped) continue;
        read.dropped = true;
        if (IsOfOwnWrite(read)) read.rows.reset();
      }
      for (PlannedWrite& write : writes_) {
        if (write.family == family) write.family.clear();
      }
      snapshot_.erase(family);
      std::erase_if(written_by_others_, [&](const auto& other) { return other.first == family; });
    }
  }
}

std::optional<std::string> TransactionModel::FindStaleRead(const Contents& contents,
                                                           Moment now) const {
  for (const Read& read : reads_) {
    if (!read.rows) continue;
    if (read.dropped) return "a read of family " + read.family + ", which was dropped";
    if (read.rows != RowsAfter(std::span(writes_).first(read.writes_seen), began_, contents, now,
                               read.family, read.stretch)) {
      return (read.is_lookup ? "the lookup of " : "the scan from ") +
             Show(read.stretch.begin_key()) + " in family " + read.family +
             " gives other rows when it is replayed";
    }
  }
  return std::nullopt;
}

bool TransactionModel::HasCauseFor(const Status::Conflict* conflict, Moment now) const {
  return !writes_.empty() && std::ranges::any_of(reads_, [&](const Read& read) {
    if (conflict != nullptr && conflict->family != read.family) return false;
    if (read.dropped) return conflict == nullptr || conflict->key.empty();
    if (IsOfOwnWrite(read)) return false;
    return HasChanged(
        read.family,
        conflict != nullptr ? Intersection(read.stretch, OnlyKey(conflict->key)) : read.stretch,
        now);
  });
}

// A lookup that the transaction's own put or delete answers has read nothing of the database. The
// engine gives a range with no end an end of its own choosing, so such a range does not count.
bool TransactionModel::IsOfOwnWrite(const Read& read) const {
  const auto answers = [&](const PlannedWrite& write) {
    const KeyRange keys = write.keys();
    return write.family == read.family && keys.end_key() &&
           keys.Contains(read.stretch.begin_key()) &&
           !std::holds_alternative<PlannedWrite::Increment>(write.what);
  };
  return read.is_lookup && std::ranges::any_of(std::span(writes_).first(read.writes_seen), answers);
}

bool TransactionModel::HasChanged(const std::string& family, const KeyRange& stretch,
                                  Moment now) const {
  for (const auto& [name, keys] : written_by_others_) {
    if (name == family && !Intersection(keys, stretch).empty()) return true;
  }
  const auto stored = snapshot_.find(family);
  return stored != snapshot_.end() &&
         std::ranges::any_of(EntriesIn(stored->second.rows, stretch), [&](const auto& row) {
           return row.second.LivesAt(began_) && !row.second.LivesAt(now);
         });
}

}  // namespace tamis::test
