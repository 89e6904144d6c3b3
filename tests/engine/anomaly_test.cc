// The classic anomalies of weaker isolation levels, none of which a transaction allows.

#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "tests/support/assertions.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

// The parameter says where the other transaction's writes lie by the time that they matter.
enum class Resting : uint8_t { kInMemory, kFlushed, kMerged };

class AnomalyTest : public testing::TestWithParam<Resting> {
 protected:
  AnomalyTest() { PutAndFlush(db_->DefaultFamily(), {{"x", "10"}, {"y", "20"}}); }

  void Commit(Transaction& transaction) {
    Must(transaction.Commit());
    if (GetParam() == Resting::kFlushed) Must(db_->Flush());
    if (GetParam() == Resting::kMerged) Must(db_->Compact());
  }
  static size_t Count(Transaction& transaction, const KeyRange& range) {
    size_t count = 0;
    for (const Result<Entry>& row : transaction.NewIterator(range)) {
      Must(row.status());
      ++count;
    }
    return count;
  }
  testing::AssertionResult Has(const Rows& rows) { return Holds(db_->DefaultFamily(), rows); }

  TestDb db_{{.family = ManualFamily()}};
};

TEST_P(AnomalyTest, DirtyWrite) {
  Transaction first = db_->Begin();
  Transaction second = db_->Begin();
  first.Put("x", "11");
  second.Put("x", "12");
  second.Put("y", "22");
  first.Put("y", "21");
  Commit(first);
  EXPECT_TRUE(Has({{"x", "11"}, {"y", "21"}}));
  Commit(second);
  EXPECT_TRUE(Has({{"x", "12"}, {"y", "22"}}));
}

TEST_P(AnomalyTest, AbortedRead) {
  std::optional<Transaction> aborted = db_->Begin();
  aborted->Put("x", "101");
  EXPECT_EQ(Must(db_->Begin().Get("x")), "10");
  aborted.reset();
  EXPECT_TRUE(Has({{"x", "10"}, {"y", "20"}}));
}

TEST_P(AnomalyTest, IntermediateRead) {
  Transaction writer = db_->Begin();
  writer.Put("x", "101");
  Transaction reader = db_->Begin();
  EXPECT_EQ(Must(reader.Get("x")), "10");
  writer.Put("x", "11");
  Commit(writer);
  EXPECT_EQ(Must(reader.Get("x")), "10");
  EXPECT_EQ(Must(db_->Begin().Get("x")), "11");
}

TEST_P(AnomalyTest, LostUpdate) {
  Transaction first = db_->Begin();
  Transaction second = db_->Begin();
  first.Put("x", *Must(first.Get("x")) + "a");
  second.Put("x", *Must(second.Get("x")) + "b");
  Commit(first);
  EXPECT_ERROR(second.Commit(), StatusCode::kConflict, {"\"x\"", "default"});
  EXPECT_EQ(Must(db_->Get("x")), "10a");
}

TEST_P(AnomalyTest, ReadSkew) {
  Transaction reader = db_->Begin();
  EXPECT_EQ(Must(reader.Get("x")), "10");
  Transaction mover = db_->Begin();
  mover.Put("x", "12");
  mover.Put("y", "18");
  Commit(mover);
  EXPECT_EQ(Must(reader.Get("y")), "20");
  EXPECT_OK(reader.Commit());
}

TEST_P(AnomalyTest, Phantom) {
  Transaction counter = db_->Begin();
  EXPECT_EQ(Count(counter, {}), 2U);
  Transaction adder = db_->Begin();
  adder.Put("z", "30");
  Commit(adder);
  EXPECT_EQ(Count(counter, {}), 2U);
  counter.Put("count", "2");
  const Status status = counter.Commit();
  ASSERT_ERROR(status, StatusCode::kConflict);
  EXPECT_EQ(status.conflict()->key, "z");
  EXPECT_EQ(status.conflict()->family, "default");
  EXPECT_EQ(status.conflict()->condition, std::nullopt);
}

TEST_P(AnomalyTest, WriteSkewOnKeys) {
  Transaction first = db_->Begin();
  Transaction second = db_->Begin();
  EXPECT_TRUE(Must(first.Contains("y")));
  EXPECT_TRUE(Must(second.Contains("x")));
  first.Delete("x");
  second.Delete("y");
  Commit(first);
  EXPECT_ERROR(second.Commit(), StatusCode::kConflict);
  EXPECT_TRUE(Has({{"y", "20"}}));
}

TEST_P(AnomalyTest, WriteSkewOnRanges) {
  Transaction first = db_->Begin();
  Transaction second = db_->Begin();
  EXPECT_EQ(Count(first, KeyRange::Prefix("room/")), 0U);
  EXPECT_EQ(Count(second, KeyRange::Prefix("room/")), 0U);
  first.Put("room/ada", "");
  second.Put("room/alan", "");
  Commit(first);
  EXPECT_ERROR(second.Commit(), StatusCode::kConflict, {"room/ada"});
  EXPECT_EQ(Scan(db_->DefaultFamily(), KeyRange::Prefix("room/")).size(), 1U);
}

INSTANTIATE_TEST_SUITE_P(Anywhere, AnomalyTest,
                         testing::Values(Resting::kInMemory, Resting::kFlushed, Resting::kMerged));

}  // namespace
}  // namespace tamis::test
