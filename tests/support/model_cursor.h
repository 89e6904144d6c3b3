#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "tamis/iterator.h"
#include "tests/support/rows.h"

namespace tamis::test {

enum class Move : uint8_t { kFirst, kLast, kSeek, kSeekForPrev, kNext, kPrev };

// An iterator beside the rows that it should see, moved together. It stays where it was made,
// because it points into its own rows.
class ModelCursor {
 public:
  ModelCursor(Iterator iterator, Rows rows);
  ModelCursor(const ModelCursor&) = delete;
  ModelCursor& operator=(const ModelCursor&) = delete;
  ~ModelCursor() = default;

  // Only the two seeks use `target`.
  void Apply(Move move, const std::string& target);
  testing::AssertionResult Agrees() const;
  Status status() const { return iterator_.status(); }

 private:
  Rows::const_iterator Before(Rows::const_iterator position) const;

  Iterator iterator_;
  const Rows rows_;
  Rows::const_iterator position_;  // the end, when past either end
};

}  // namespace tamis::test
