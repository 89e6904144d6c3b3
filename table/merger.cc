#include "table/merger.h"

#include <utility>

#include "util/keys.h"

namespace tamis::internal {

inline void Merger::Take(Source& source, const Row* row) {
  source.row = row;
  if (row == nullptr) [[unlikely]] {
    source.rank = ~Rank{0};
    if (status_.ok()) status_ = source.cursor->status();
    return;
  }
  const Rank heads = Rank{KeyHead(row->key, 0)} << 64 | KeyHead(row->key, 8);
  source.rank = forward_ ? heads : ~heads;
}

inline bool Merger::Before(size_t a, size_t b) const {
  if (sources_[a].rank == sources_[b].rank) [[unlikely]]
    return BreakTie(a, b);
  return sources_[a].rank < sources_[b].rank;
}

bool Merger::BreakTie(size_t a, size_t b) const {
  if (sources_[a].row == nullptr || sources_[b].row == nullptr) return sources_[a].row != nullptr;
  const int order = CompareKeys(sources_[a].row->key, sources_[b].row->key);
  return order == 0 ? a < b : (order < 0) == forward_;
}

void Merger::Seek(std::string_view key) {
  forward_ = true;
  for (Source& source : sources_) Take(source, source.cursor->Seek(key));
  Start();
}

void Merger::SeekBefore(std::optional<std::string_view> key) {
  forward_ = false;
  for (Source& source : sources_) Take(source, source.cursor->SeekBefore(key));
  Start();
}

void Merger::Start() {
  row_ = nullptr;
  repeated_ = false;
  if (sources_.empty() || !status_.ok()) return;
  losers_.resize(sources_.size());
  winner_ = Play(1);
  row_ = sources_[winner_].row;
}

// Fills in the subtree's losers, and returns its winner.
size_t Merger::Play(size_t node) {  // NOLINT(misc-no-recursion): as deep as the tree
  if (node >= sources_.size()) return node - sources_.size();
  size_t winner = Play(2 * node);
  losers_[node] = Play(2 * node + 1);
  if (Before(losers_[node], winner)) std::swap(losers_[node], winner);
  return winner;
}

void Merger::AdvanceMany() {
  const size_t last = winner_;
  Source& source = sources_[last];
  const Rank last_rank = source.rank;
  const size_t last_size = row_->key.size();
  if (last_size > sizeof(Rank)) last_key_ = row_->key;
  Take(source, forward_ ? source.cursor->Next() : source.cursor->Prev());

  size_t winner = last;
  for (size_t node = (sources_.size() + last) / 2; node > 0; node /= 2) {
    if (Before(losers_[node], winner)) std::swap(losers_[node], winner);
  }
  winner_ = winner;
  row_ = status_.ok() ? sources_[winner].row : nullptr;

  repeated_ = sources_[winner].rank == last_rank && row_ != nullptr &&
              row_->key.size() == last_size &&
              (last_size <= sizeof(Rank) ||
               (winner == last ? all_versions_ && row_->older : row_->key == last_key_));
}

}  // namespace tamis::internal
