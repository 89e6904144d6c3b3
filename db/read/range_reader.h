#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "db/engine/context.h"
#include "db/tree/family_state.h"
#include "table/merger.h"
#include "tamis/key_range.h"
#include "tamis/status.h"

namespace tamis::internal {

class ScanTrace;

// The inside of an Iterator: the live keys of one view, within a range.
class RangeReader {
 public:
  // One that has failed from the start.
  explicit RangeReader(Status error) : started_(true), status_(std::move(error)) {}
  // `trace`, unless null, is told what the scan does.
  RangeReader(std::shared_ptr<Context> context, std::shared_ptr<FamilyState> family, KeyRange range,
              std::optional<Sequence> snapshot, bool fill_cache, ScanTrace* trace = nullptr);

  // Null unless valid. It notices a close only if `check` is set, so that a row that Valid promised
  // can still be read.
  const Row* row(bool check) {
    if (!started_) [[unlikely]]
      Seek({});
    if (check && row_ != nullptr && !family_->live()) [[unlikely]]
      Fail(family_->DetachedError());
    return row_;
  }
  Status status();
  // By which its rows expire.
  uint64_t now() const { return now_; }

  void Seek(std::string_view key);
  // To the last key of the range below `key`, or to the last of all.
  void SeekBefore(std::optional<std::string_view> key);

  void Step(bool forward) {
    if (row(/*check=*/true) == nullptr) return;
    if (forward != merger_.forward()) [[unlikely]]
      return Turn();
    merger_.Advance();
    Settle();
  }

 private:
  bool BeginSeek();
  void PrefetchTarget() const;
  Status AddCursors();
  void Turn();
  void Settle();
  const Row* RowInRange() const;
  void SkipDeletes();
  void NoteLeaps();
  void NoteCrawl(uint64_t count, std::string_view first);
  void Fail(Status status);

  // The context outlives the view, and the view the cursors.
  std::shared_ptr<Context> context_;
  std::shared_ptr<FamilyState> family_;
  std::shared_ptr<const View> view_;
  KeyRange range_;
  Sequence sequence_ = 0;
  uint64_t now_ = 0;
  bool fill_cache_ = true;
  ScanTrace* trace_ = nullptr;
  std::string target_;  // of the last seek
  uint64_t leaps_ = 0;  // over range deletes, not yet reported
  Merger merger_;
  const Row* row_ = nullptr;
  bool started_ = false;
  Status status_;
};

}  // namespace tamis::internal
