#pragma once

#include <memory>
#include <string_view>

#include "tamis/status.h"

namespace tamis {

namespace internal {
class RangeReader;
}  // namespace internal

// Walks the keys of a range, in either direction, as they were when it was made. It starts at the
// first key, which it finds only when asked, so a Seek pays once. One thread uses it at a time. It
// keeps the memstores and files that it reads alive, so do not leave one lying idle.
//
//   Iterator it = db.NewIterator(KeyRange::Prefix("user:"));
//   for (; it.Valid(); it.Next()) Use(it.key(), it.value());
//   if (!it.status().ok()) Report(it.status());
class Iterator {
 public:
  Iterator(Iterator&&) noexcept;
  Iterator& operator=(Iterator&&) noexcept;
  ~Iterator();

  // False past either end of the range, and for good after an error: check status().
  bool Valid() const;

  void SeekToFirst();
  void SeekToLast();
  // To the first key of the range at or after `key`.
  void Seek(std::string_view key);
  // To the last key of the range at or before `key`.
  void SeekForPrev(std::string_view key);
  // These do nothing unless Valid().
  void Next();
  void Prev();

  // Empty unless Valid(). The views live until the iterator is next positioned or destroyed.
  std::string_view key() const;
  std::string_view value() const;

  Status status() const;

 private:
  friend class Family;
  explicit Iterator(std::unique_ptr<internal::RangeReader> reader);

  std::unique_ptr<internal::RangeReader> reader_;
};

}  // namespace tamis
