#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/manual_clock.h"
#include "tests/support/random.h"
#include "tests/support/rows.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

using std::chrono::seconds;
using testing::ElementsAre;

std::vector<std::string> Story(const std::vector<KeyVersion>& history) {
  std::vector<std::string> lines;
  for (const auto& [write, expired, source, file, run] : history) {
    std::string line = write.kind == StoredWrite::Kind::kPut      ? "put " + write.value
                       : write.kind == StoredWrite::Kind::kDelete ? "delete"
                                                                  : "range delete";
    if (expired) line += ", expired,";
    lines.push_back(line + (source == ReadStep::Source::kTable ? " in run " + std::to_string(run)
                                                               : " in memory"));
  }
  return lines;
}

TEST(KeyHistoryTest, ListsEveryStoredVersionFromTheNewest) {
  const auto clock = std::make_shared<ManualClock>();
  TestDb db({.family = ManualFamily(), .clock = clock});
  PutAndFlush(db->DefaultFamily(), {{"j", "other"}, {"k", "first"}, {"ka", "other"}});
  ASSERT_OK(db->Put("k", "brief", {.ttl = seconds(5)}));
  const Snapshot early = db->GetSnapshot();
  ASSERT_OK(db->DeleteRange(KeyRange::Between("a", "m")));
  ASSERT_OK(db->Flush());
  ASSERT_OK(db->DeleteRange(KeyRange::Between("a", "k")));
  ASSERT_OK(db->Delete("k"));
  ASSERT_OK(db->Put("k", "last"));
  const auto expiry = clock->Now() + seconds(5);
  EXPECT_THAT(Story(Must(db->GetHistory("k", {.snapshot = &early}))),
              ElementsAre("put brief in run 0", "put first in run 1"));

  clock->Move(seconds(6));
  const std::vector<KeyVersion> history = Must(db->GetHistory("k"));
  ASSERT_THAT(Story(history),
              ElementsAre("put last in memory", "delete in memory", "range delete in run 0",
                          "put brief, expired, in run 0", "put first in run 1"));
  EXPECT_EQ(history[0].write.sequence, 8U);
  EXPECT_EQ(history[2].write.range.begin_key(), "a");
  EXPECT_EQ(history[2].write.range.end_key(), "m");
  EXPECT_TRUE(history[3].write.expires_at == expiry);
  EXPECT_EQ(history[4].file, Must(db->ListFiles())[1].name);
  EXPECT_TRUE(Must(db->GetHistory("z")).empty());

  EXPECT_ERROR(db->GetHistory(std::string(kMaxKeySize + 1, 'k')), StatusCode::kInvalidArgument);
  ASSERT_OK(db->Close());
  EXPECT_ERROR(db->GetHistory("k"), StatusCode::kClosed);
}

void WriteAtRandom(TestDb& db, Random& random, uint64_t step) {
  const uint64_t number = random.Below(40);
  if (random.OneIn(20)) {
    Must(db->DeleteRange(KeyRange::Between(Key(number), Key(number + 1 + random.Below(9)))));
  } else if (random.OneIn(5)) {
    Must(db->Delete(Key(number)));
  } else if (random.OneIn(50)) {
    BulkLoader loader = db->NewBulkLoader();
    Must(loader.Put(Key(number), Value(step)));
    Must(loader.Finish());
  } else {
    Must(db->Put(Key(number), Value(step, 200),
                 {.ttl = random.OneIn(4) ? std::optional(seconds(1)) : std::nullopt}));
  }
}

TEST(KeyHistoryTest, ItsFirstEntryIsWhatAGetAnswers) {
  TestDb db({.family = TinyFamily()});
  Random random(7);
  Snapshot snapshot = db->GetSnapshot();
  for (uint64_t step = 0; step < 1500; ++step) {
    WriteAtRandom(db, random, step);
    if (random.OneIn(100)) snapshot = db->GetSnapshot();
    if (random.OneIn(200)) db.executor().Sleep(seconds(1));
    db.executor().Step();

    const std::string key = Key(random.Below(40));
    const ReadOptions options{.snapshot = random.OneIn(3) ? &snapshot : nullptr};
    const std::vector<KeyVersion> history = Must(db->GetHistory(key, options));
    std::optional<std::string> winner;
    if (!history.empty() && history[0].write.kind == StoredWrite::Kind::kPut && !history[0].expired)
      winner = history[0].write.value;
    ASSERT_EQ(winner, Must(db->Get(key, options))) << "at step " << step;
  }
}

}  // namespace
}  // namespace tamis::test
