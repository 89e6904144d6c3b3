#include "db/tree/run_cursor.h"

#include <algorithm>

#include "util/error.h"
#include "util/keys.h"

namespace tamis::internal {
namespace {

class RunCursor final : public Cursor {
 public:
  RunCursor(std::span<const FileRef> files, Sequence sequence, const CursorOptions& options)
      : files_(files), sequence_(sequence), table_(options) {}

  const Row* Seek(std::string_view key) override {
    file_ = std::ranges::upper_bound(files_, key, {}, &FileRef::limit);
    if (file_ == files_.end()) return nullptr;
    const bool found = table_.Seek(*file_->table, std::max(key, file_->smallest())) || NextFile();
    return found ? FirstVisible() : nullptr;
  }

  const Row* Next() override {
    do {
      if (!StepForward()) return nullptr;
    } while (row().older && sequence_ != kAllVersions);
    return FirstVisible();
  }

  const Row* SeekBefore(std::optional<std::string_view> key) override {
    file_ = key ? std::ranges::lower_bound(files_, *key, {}, &FileRef::smallest) : files_.end();
    if (file_ == files_.begin()) return nullptr;
    --file_;
    const bool found =
        key ? table_.SeekBefore(*file_->table, *key) : table_.EnterAtLast(*file_->table);
    return (found && AboveFloor()) || PrevFile() ? LastVisible() : nullptr;
  }

  const Row* Prev() override { return LeaveKeyBackward() ? LastVisible() : nullptr; }

  Status status() const override { return table_.status(); }
  Status DamagedRow(std::string_view what) const override {
    return Corruption(file_->table->path(), table_.page_offset(), what);
  }

 private:
  const Row& row() const { return table_.row(); }

  [[gnu::always_inline]] bool StepForward() { return table_.Next() || NextFile(); }
  bool StepBackward() { return (table_.Prev() && AboveFloor()) || PrevFile(); }
  bool AboveFloor() const {
    return file_->floor.empty() || CompareKeys(row().key, file_->floor) >= 0;
  }

  // A file may have only range deletes, in all or above its floor.
  bool NextFile() {
    while (table_.status().ok() && ++file_ != files_.end()) {
      if (file_->floor.empty() ? table_.EnterAtFirst(*file_->table)
                               : table_.Seek(*file_->table, file_->floor))
        return true;
    }
    return false;
  }

  bool PrevFile() {
    while (table_.status().ok() && file_ != files_.begin()) {
      --file_;
      if (table_.EnterAtLast(*file_->table) && AboveFloor()) return true;
    }
    return false;
  }

  // The cursor is at the newest version of a key. The first visible row from there is the newest
  // visible version of its own key.
  [[gnu::always_inline]] const Row* FirstVisible() {
    while (row().sequence > sequence_) [[unlikely]] {
      if (!table_.Next() && !NextFile()) return nullptr;
    }
    return &row();
  }

  // The cursor is at the oldest version of a key. If that one is too new, all are.
  const Row* LastVisible() {
    while (row().sequence > sequence_) {
      if (!LeaveKeyBackward()) return nullptr;
    }
    while (row().older) {
      if (!table_.Prev()) return nullptr;
      if (row().sequence > sequence_) return table_.Next() ? &row() : nullptr;
    }
    return &row();
  }

  // Moves to the oldest version of the key before.
  bool LeaveKeyBackward() {
    for (bool same_key = true; same_key;) {
      same_key = row().older;
      if (!StepBackward()) return false;
    }
    return true;
  }

  const std::span<const FileRef> files_;
  const Sequence sequence_;
  std::span<const FileRef>::iterator file_;
  TableCursor table_;
};

}  // namespace

std::unique_ptr<Cursor> NewRunCursor(std::span<const FileRef> files, Sequence sequence,
                                     const CursorOptions& options) {
  return std::make_unique<RunCursor>(files, sequence, options);
}

}  // namespace tamis::internal
