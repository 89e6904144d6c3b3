#include "db/read/range_reader.h"

#include <algorithm>
#include <string>
#include <utility>

#include "db/read/run_cursor.h"
#include "util/keys.h"

namespace tamis::internal {

RangeReader::RangeReader(std::shared_ptr<Context> context, std::shared_ptr<FamilyState> family,
                         KeyRange range, std::optional<Sequence> snapshot, bool fill_cache)
    : context_(std::move(context)),
      family_(std::move(family)),
      view_(family_->PinView()),
      range_(std::move(range)) {
  if (view_ == nullptr) {
    Fail(Closed());
    return;
  }
  if (range_.empty()) return;
  // After the view, for the same reason as in a lookup.
  const Sequence sequence = snapshot ? *snapshot : context_->last_sequence.load();
  for (const auto& memstore : view_->memstores) {
    if (memstore->first_sequence() <= sequence) merger_.Add(memstore->NewCursor(sequence));
  }
  const CursorOptions options{family_->counters(), fill_cache};
  for (const auto& run : view_->runs) {
    const std::span<const FileRef> files = run->Overlapping(range_);
    if (!files.empty()) merger_.Add(NewRunCursor(files, sequence, options));
  }
}

Status RangeReader::status() {
  row(/*check=*/true);
  if (status_.ok() && !family_->live()) Fail(Closed());
  return status_;
}

bool RangeReader::BeginSeek() {
  started_ = true;
  if (status_.ok() && !family_->live()) Fail(Closed());
  if (status_.ok()) family_->counters().Local().Add(Metric::kSeeks);
  return status_.ok();
}

// A seek copies its key, which may be the present row's and would change as the cursors move.
void RangeReader::Seek(std::string_view key) {
  if (!BeginSeek()) return;
  target_ = std::max<std::string_view>(key, range_.begin_key());
  merger_.Seek(target_);
  Settle();
}

void RangeReader::SeekBefore(std::optional<std::string_view> key) {
  if (!BeginSeek()) return;
  const std::optional<std::string>& end = range_.end_key();
  if (end && (!key || *end < *key)) key = *end;
  if (key) key = target_ = *key;
  merger_.SeekBefore(key);
  Settle();
}

void RangeReader::Turn() {
  if (merger_.forward()) {
    SeekBefore(row_->key);
  } else {
    Seek(KeyAfter(row_->key));
  }
}

// Goes on to the first row that is the newest of its key and no delete.
void RangeReader::Settle() {
  const std::optional<std::string>& end = range_.end_key();
  const std::string& begin = range_.begin_key();
  for (; (row_ = merger_.row()) != nullptr; merger_.Advance()) {
    if (merger_.forward() ? end && CompareKeys(row_->key, *end) >= 0
                          : CompareKeys(row_->key, begin) < 0) {
      row_ = nullptr;
      return;
    }
    if (!merger_.repeated() && row_->kind == RowKind::kPut) [[likely]]
      return;
  }
  if (!merger_.status().ok()) Fail(family_->live() ? merger_.status() : Closed());
}

void RangeReader::Fail(Status status) {
  status_ = std::move(status);
  started_ = true;
  row_ = nullptr;
}

}  // namespace tamis::internal
