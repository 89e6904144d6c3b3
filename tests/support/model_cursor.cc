#include "tests/support/model_cursor.h"

#include <iterator>
#include <utility>

#include "tests/support/assertions.h"

namespace tamis::test {

ModelCursor::ModelCursor(Iterator iterator, Rows rows)
    : iterator_(std::move(iterator)), rows_(std::move(rows)), position_(rows_.begin()) {}

Rows::const_iterator ModelCursor::Before(Rows::const_iterator position) const {
  return position == rows_.begin() ? rows_.end() : std::prev(position);
}

void ModelCursor::Apply(Move move, const std::string& target) {
  switch (move) {
    case Move::kFirst:
      iterator_.SeekToFirst();
      position_ = rows_.begin();
      break;
    case Move::kLast:
      iterator_.SeekToLast();
      position_ = Before(rows_.end());
      break;
    case Move::kSeek:
      iterator_.Seek(target);
      position_ = rows_.lower_bound(target);
      break;
    case Move::kSeekForPrev:
      iterator_.SeekForPrev(target);
      position_ = Before(rows_.upper_bound(target));
      break;
    case Move::kNext:
      iterator_.Next();
      if (position_ != rows_.end()) ++position_;
      break;
    case Move::kPrev:
      iterator_.Prev();
      if (position_ != rows_.end()) position_ = Before(position_);
      break;
  }
}

testing::AssertionResult ModelCursor::Agrees() const {
  const bool valid = iterator_.Valid();
  if (auto healthy = IsOk(iterator_.status()); !healthy) return healthy;
  const Rows::value_type nothing;
  const auto& [key, value] = position_ == rows_.end() ? nothing : *position_;
  if (valid == (position_ != rows_.end()) && iterator_.key() == key && iterator_.value() == value) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "the iterator is " << (valid ? "at " : "past an end, with ") << Show(iterator_.key())
         << " = " << Show(iterator_.value()) << ", and the model "
         << (position_ == rows_.end() ? "past an end" : "at " + Show(key) + " = " + Show(value));
}

}  // namespace tamis::test
