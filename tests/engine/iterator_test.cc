// Iterators against the model's cursor, exhaustively on a small tree.

#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/model_cursor.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

using namespace std::string_literals;

// Live, overwritten and deleted keys, spread over three runs and the memstore.
Rows BuildLayers(const Db& db) {
  const Family family = db.DefaultFamily();
  PutAndFlush(family, {{"", "1"}, {"a", "1"}, {"a\xff", "1"}, {"b", "1"}, {"\xff\xff", "1"}});
  Must(db.Delete("a"));
  PutAndFlush(family, {{"a\xff", "2"}, {"a\xff\xff", "2"}, {"\xff", "2"}});
  Must(db.Delete("\xff\xff"));
  PutAndFlush(family, {{"a\0"s, "3"}});
  Must(db.Delete("a\xff\xff"));
  PutAll(family, {{"b", "4"}, {"a\xff\0"s, ""}});
  return {{"", "1"}, {"a\0"s, "3"}, {"a\xff", "2"}, {"a\xff\0"s, ""}, {"b", "4"}, {"\xff", "2"}};
}

TEST(IteratorTest, EveryShortSequenceOfMovesMatchesTheModel) {
  TestDb db({.family = FamilyOptions{.block_size = 64, .auto_compaction = false}});
  const Rows rows = BuildLayers(*db);
  const Snapshot snapshot = db->GetSnapshot();
  PutAll(db->DefaultFamily(), {{"a", "too new"}, {"b", "too new"}, {"c", "too new"}});

  const std::vector<std::string> points = {"", "a", "a\xff", "b", "\xff", "\xff\xff"};
  std::vector<KeyRange> ranges;
  std::vector<std::pair<Move, std::string>> moves = {
      {Move::kFirst, ""}, {Move::kLast, ""}, {Move::kNext, ""}, {Move::kPrev, ""}};
  for (const std::string& point : points) {
    moves.insert(moves.end(), {{Move::kSeek, point}, {Move::kSeekForPrev, point}});
    ranges.insert(ranges.end(), {KeyRange::From(point), KeyRange::Prefix(point)});
    for (const std::string& end : points) {
      if (end >= point || end.empty()) ranges.push_back(KeyRange::Between(point, end));
    }
  }

  // A seek forgets what came before it, so only the first two moves range over the seeks.
  for (const KeyRange& range : ranges) {
    SCOPED_TRACE(Show(range.begin_key()) + " to " + Show(range.end_key().value_or("(no end)")));
    for (size_t pair = 0; pair < moves.size() * moves.size(); ++pair) {
      for (unsigned turns = 0; turns < 4; ++turns) {
        ModelCursor cursor(db->NewIterator(range, {.snapshot = &snapshot}), Within(rows, range));
        for (const size_t move : {pair / moves.size(), pair % moves.size(), size_t{2} + turns / 2,
                                  size_t{2} + turns % 2}) {
          cursor.Apply(moves[move].first, moves[move].second);
          ASSERT_TRUE(cursor.Agrees()) << "pair " << pair << ", turns " << turns;
        }
      }
    }
  }
}

TEST(IteratorTest, APrefixThatEndsInTheLastByteHasAllItsKeys) {
  TestDb db({.family = ManualFamily()});
  const Rows rows = BuildLayers(*db);
  for (const std::string& prefix : {""s, "a"s, "a\xff"s, "a\xff\xff"s, "\xff"s, "\xff\xff"s}) {
    Rows expected = rows;
    std::erase_if(expected, [&](const auto& row) { return !row.first.starts_with(prefix); });
    EXPECT_TRUE(Holds(db->DefaultFamily(), expected, {}, KeyRange::Prefix(prefix))) << Show(prefix);
  }
}

TEST(IteratorTest, UnderASnapshotTellsApartLongKeysThatWereOverwritten) {
  TestDb db;
  Rows rows;
  for (uint64_t i = 0; i < 10; ++i) rows[std::string(40, 'p') + Key(i)] = Value(i);
  PutAll(db->DefaultFamily(), rows);
  const Snapshot snapshot = db->GetSnapshot();
  for (const auto& [key, value] : rows) ASSERT_OK(db->Put(key, "too new"));
  ASSERT_OK(db->Flush());
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows, {.snapshot = &snapshot}));
}

TEST(IteratorTest, CanSeekToItsOwnKeyAndValue) {
  TestDb db({.family = TinyFamily()});
  for (uint64_t i = 0; i < 500; ++i) ASSERT_OK(db->Put(Key(i), Key((i + 137) % 500)));
  Iterator it = db->NewIterator({}, {.fill_cache = false});
  for (uint64_t hop = 1; hop < 500; ++hop) {
    it.Seek(it.value());
    it.SeekForPrev(it.key());
    ASSERT_EQ(it.key(), Key(hop * 137 % 500));
  }
}

TEST(IteratorTest, KeepsItsPlaceWhileTheMemstoreGrowsAroundIt) {
  TestDb db;
  const Rows rows = NumberedRows(200, 0, 100);
  PutAll(db->DefaultFamily(), rows);
  ModelCursor cursor(db->NewIterator(), rows);
  for (uint64_t i = 0; i < rows.size(); ++i) {
    PutAll(db->DefaultFamily(), NumberedRows(99, 100 * i + 1));
    ASSERT_OK(db->Delete(Key(100 * (i + 1))));
    for (const Move move : {Move::kNext, Move::kPrev, Move::kNext}) {
      cursor.Apply(move, "");
      ASSERT_TRUE(cursor.Agrees()) << i;
    }
  }
}

TEST(IteratorTest, ReadsNothingUntilAsked) {
  TestDb db;
  PutAndFlush(db->DefaultFamily(), NumberedRows(100));
  db.files().ResetCounts();
  Iterator it = db->NewIterator();
  EXPECT_EQ(db.files().calls(), 0);
  it.Seek(Key(50));
  EXPECT_EQ(it.key(), Key(50));
  EXPECT_EQ(db.metric(Metric::kSeeks), 1);
}

TEST(IteratorTest, AMoveTakesThePositionAndLeavesAnInvalidIterator) {
  TestDb db;
  PutAll(db->DefaultFamily(), NumberedRows(3));
  Iterator from = db->NewIterator();
  from.Next();
  const Iterator to = std::move(from);
  EXPECT_EQ(to.key(), Key(1));
  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  from.SeekToFirst();
  from.Next();
  EXPECT_FALSE(from.Valid());
  EXPECT_EQ(from.key(), "");
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
}

}  // namespace
}  // namespace tamis::test
