#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "tests/support/assertions.h"
#include "tests/support/manual_clock.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

using namespace std::chrono_literals;

class TtlTest : public testing::Test {
 protected:
  std::optional<std::chrono::milliseconds> Left(std::string_view key) {
    return Must(db_->GetWithTtl(key)).value().ttl;
  }

  const std::shared_ptr<ManualClock> clock_ = std::make_shared<ManualClock>();
  TestDb db_{{.clock = clock_}};
};

TEST_F(TtlTest, ZeroOrLessIsRefusedEverywhere) {
  for (const std::chrono::milliseconds ttl : {0ms, -1ms, std::chrono::milliseconds::min()}) {
    EXPECT_ERROR(db_->Put("k", "v", {.ttl = ttl}), StatusCode::kInvalidArgument,
                 {"ttl", "above zero"});
    EXPECT_ERROR(db_->PutIfAbsent("k", "v", {.ttl = ttl}), StatusCode::kInvalidArgument);
    EXPECT_ERROR(db_->Delete("k", {.ttl = ttl}), StatusCode::kInvalidArgument);
    EXPECT_ERROR(db_->NewBulkLoader().Put("k", "v", ttl), StatusCode::kInvalidArgument);
    WriteBatch batch;
    batch.Put("k", "v");
    EXPECT_ERROR(db_->Write(batch, {.ttl = ttl}), StatusCode::kInvalidArgument);
    batch.Put("k", "v", ttl);
    EXPECT_ERROR(db_->Write(batch), StatusCode::kInvalidArgument);
  }
  EXPECT_EQ(db_.metric(Metric::kLogBytes), 0);
}

TEST_F(TtlTest, CountsFromTheWriteAndOutlastsACrash) {
  WriteBatch batch;
  batch.Put("own", "v", 5s);
  batch.Put("shared", "v");
  clock_->Move(1h);
  ASSERT_OK(db_->Write(batch, {.ttl = 9s}));
  ASSERT_OK(db_->Put("longest", "v", {.ttl = std::chrono::milliseconds::max()}));
  ASSERT_OK(db_->Put("cleared", "v", {.ttl = 1ms}));
  ASSERT_OK(db_->Put("cleared", "v"));
  clock_->Move(4999ms);
  ASSERT_OK(db_.Crash());
  EXPECT_EQ(Left("own"), 1ms);
  EXPECT_EQ(Left("shared"), 4001ms);
  EXPECT_EQ(Left("longest"), std::chrono::milliseconds::max() - 4999ms);
  EXPECT_EQ(Left("cleared"), std::nullopt);
  clock_->Move(1ms);
  EXPECT_FALSE(Must(db_->Get("own")));
  EXPECT_TRUE(Must(db_->PutIfAbsent("own", "again")));
}

TEST_F(TtlTest, AnExpiredValueNeverUncoversAnOlderOne) {
  PutAndFlush(db_->DefaultFamily(), {{"k", "old"}});
  const Snapshot oldest = db_->GetSnapshot();
  ASSERT_OK(db_->Put("k", "brief", {.ttl = 1s}));
  const Snapshot later = db_->GetSnapshot();
  const Iterator open = db_->NewIterator();
  clock_->Move(1s);
  for (int stage = 0; stage < 3; ++stage) {
    EXPECT_TRUE(Holds(db_->DefaultFamily(), {}));
    EXPECT_FALSE(Must(db_->Get("k")));
    EXPECT_FALSE(Must(db_->Get("k", {.snapshot = &later})));
    EXPECT_EQ(Must(db_->Get("k", {.snapshot = &oldest})), "old");
    ASSERT_OK(stage == 0 ? db_->Flush() : db_->Compact());
  }
  EXPECT_EQ(open.value(), "brief");
  EXPECT_EQ(open.ttl(), 1s);
}

TEST_F(TtlTest, AClockThatStepsBackRevivesNothingEvenAfterAReopen) {
  ASSERT_OK(db_->Put("brief", "v", {.ttl = 1s}));
  ASSERT_OK(db_->Put("long", "v", {.ttl = 10s}));
  ASSERT_OK(db_.Reopen());
  clock_->Move(2s);
  EXPECT_FALSE(Must(db_->Get("brief")));
  clock_->Move(-1h);
  for (const bool read_only : {false, true}) {
    EXPECT_FALSE(Must(db_->Get("brief")));
    db_.options().read_only = read_only;
    ASSERT_OK(db_.Reopen());
    EXPECT_EQ(Left("long"), 8s);
  }
}

TEST_F(TtlTest, ValuesStillExpireAfterAClockThatWasFarAheadIsCorrected) {
  clock_->Move(100'000h);
  ASSERT_OK(db_->Put("early", "v", {.ttl = 10s}));
  clock_->Move(-100'000h);
  for (int round = 1; round <= 2; ++round) {
    ASSERT_OK(db_->Put("k", "v", {.ttl = 1s}));
    clock_->Move(999ms);
    EXPECT_EQ(Left("k"), 1ms);
    clock_->Move(1ms);
    EXPECT_FALSE(Must(db_->Get("k")));
    EXPECT_EQ(Left("early"), 10s - round * 1s);
    ASSERT_OK(db_.Reopen());
  }
}

// The clock is a year ahead for one call, and then right again.
class ClockJumpTest : public TtlTest {
 protected:
  static constexpr std::chrono::milliseconds kYear = 365 * 24h;

  ClockJumpTest() {
    Must(db_->Put("first", "v", {.ttl = 1s}));
    clock_->Move(kYear);
    Must(db_->Get("first"));
    clock_->Move(-kYear);
  }
};

TEST_F(ClockJumpTest, LaterTtlsRunWhileTheDatabaseIsClosedOrHasCrashed) {
  for (const bool crash : {true, false}) {
    ASSERT_OK(db_->Put("brief", "v", {.ttl = 2s}));
    ASSERT_OK(db_->Put("long", "v", {.ttl = 10s}));
    if (!crash) Must(db_->Close());
    const FolderImage image = db_.Photograph();
    Must(db_->Close());
    clock_->Move(3s);
    for (const bool read_only : {true, false}) {
      db_.options().read_only = read_only;
      ASSERT_OK(db_.ReopenFrom(image));
      EXPECT_FALSE(Must(db_->Get("brief")));
      EXPECT_FALSE(Must(db_->Get("first")));
      EXPECT_EQ(Left("long"), 7s);
      EXPECT_EQ(db_.metric(Metric::kClockLeadMillis), kYear.count());
    }
  }
}

TEST_F(ClockJumpTest, TheyRunInACheckpointToo) {
  const TempDir folder;
  ASSERT_OK(db_->Put("long", "v", {.ttl = 10s}));
  ASSERT_OK(db_->Checkpoint(folder.path() / "copy"));
  clock_->Move(3s);
  const Db copy = Must(Db::Open(folder.path() / "copy", {.clock = clock_}));
  EXPECT_EQ(Must(copy.GetWithTtl("long")).value().ttl, 7s);
}

TEST_F(TtlTest, AReaderAgreesWithAWriterThatHasRunForLongerThanItsLead) {
  ASSERT_OK(db_->Put("day", "v", {.ttl = 24h}));
  clock_->Move(-1h);
  ASSERT_OK(db_->Put("half an hour", "v", {.ttl = 30min}));
  const auto reader_finds = [&](std::string_view key) {
    return Must(Must(Db::Open(db_.path(), {.read_only = true, .clock = clock_})).Contains(key));
  };
  clock_->Move(40min);
  db_.StayIdle();
  EXPECT_FALSE(reader_finds("half an hour"));
  clock_->Move(2h);
  ASSERT_OK(db_->Put("brief", "v", {.ttl = 2s}));
  EXPECT_TRUE(reader_finds("brief"));
  clock_->Move(3s);
  EXPECT_FALSE(reader_finds("brief"));
}

// As on a machine that starts in 1970, and learns the time from the network a little later.
TEST_F(TtlTest, AClockThatIsSetRightWhileTheDatabaseIsClosedExpiresNothing) {
  for (const std::chrono::milliseconds error : {-5s, 5s}) {
    ASSERT_OK(db_->Put("day", "v", {.ttl = 24h}));
    clock_->Move(-500'000h);
    ASSERT_OK(db_->Put("hour", "v", {.ttl = 1h}));
    ASSERT_OK(db_->Close());
    clock_->Move(500'000h + error);
    ASSERT_OK(db_.Reopen());
    EXPECT_EQ(Left("day"), 24h - std::max(error, 0ms));
    EXPECT_EQ(Left("hour"), 1h - std::max(error, 0ms));
    clock_->Move(10s);
  }
}

TEST_F(TtlTest, AWrongClockBeforeTheFirstTtlLeavesNoTrace) {
  clock_->Move(1000h);
  PutAndFlush(db_->DefaultFamily(), NumberedRows(3));
  ASSERT_OK(db_.Reopen());
  clock_->Move(-1000h);
  ASSERT_OK(db_->Put("k", "v", {.ttl = 1s}));
  clock_->Move(1s);
  EXPECT_FALSE(Must(db_->Get("k")));
}

TEST_F(TtlTest, SpaceReturnsByItselfFromTheMemstoreAndFromTables) {
  for (const bool flushed : {false, true}) {
    for (const bool mixed : {false, true}) {
      SCOPED_TRACE(std::to_string(flushed) + std::to_string(mixed));
      TestDb db({.clock = clock_});
      for (uint64_t n = 0; n < 5000; ++n) {
        ASSERT_OK(db->Put(Key(n), Value(n, 400), {.ttl = mixed && n % 100 == 0 ? 10'000h : 1h}));
      }
      if (flushed) Must(db.Reopen());
      db.StayIdle();
      const uint64_t before = db.FolderBytes();
      ASSERT_GT(before, 1'000'000);
      clock_->Move(1h);
      db.StayIdle();
      EXPECT_LT(db.FolderBytes(), before / 20);
      EXPECT_EQ(Scan(db->DefaultFamily()).size(), mixed ? 50 : 0);
      EXPECT_EQ(db.metric(Metric::kCompactionBytesRead) > 0, flushed && mixed);
    }
  }
}

}  // namespace
}  // namespace tamis::test
