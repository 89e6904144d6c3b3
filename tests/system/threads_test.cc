// Every kind of call at once, and a close in the midst of them. Each writer keeps something true
// that any reader can check at any moment. It uses the plain file system, because the locks of the
// watched one would order the threads and hide races from the thread sanitizer.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <latch>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/blocking.h"
#include "tests/support/rows.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_db.h"
#include "util/error.h"

namespace tamis::test {
namespace {

// How far each kind of writing has come.
template <class Count>
struct Tally {
  Count raises{};    // of a counter that both families hold, by conditional batches
  Count claims{};    // keys in "claim/", by PutIfAbsent
  Count rewrites{};  // of "range/", by a range delete and puts in one batch
  Count loads{};     // of "load/"
};
using Counts = Tally<uint64_t>;

// The keys move with the generation, so only the range delete removes the old ones.
Rows RangeRows(uint64_t generation) {
  Rows rows;
  for (uint64_t i = 0; i < 20 && generation > 0; ++i)
    rows["range/" + Key(generation % 7 + 5 * i)] = Value(generation);
  return rows;
}

Rows LoadRows(uint64_t generation) {
  Rows rows;
  for (uint64_t i = 0; i < 50 && generation > 0; ++i) rows["load/" + Key(i)] = Value(generation);
  return rows;
}

Result<Rows> ScanBothWays(const Family& family, const ReadOptions& options) {
  Rows forward;
  Rows backward;
  Iterator it = family.NewIterator({}, options);
  for (; it.Valid(); it.Next()) forward.emplace(it.key(), it.value());
  for (it.SeekToLast(); it.Valid(); it.Prev()) backward.emplace(it.key(), it.value());
  TAMIS_RETURN_IF_ERROR(it.status());
  EXPECT_EQ(forward, backward);
  return forward;
}

uint64_t GenerationOf(const Rows& rows) {
  return rows.empty() ? 0 : std::stoull(rows.begin()->second);
}

// Checks that `rows` could be the default family at one moment, and says at which.
Counts Audit(const Rows& rows) {
  const Rows range = Within(rows, KeyRange::Prefix("range/"));
  const Rows load = Within(rows, KeyRange::Prefix("load/"));
  const Rows claims = Within(rows, KeyRange::Prefix("claim/"));
  const Counts counts{std::stoull(rows.at("counter")), claims.size(), GenerationOf(range),
                      GenerationOf(load)};
  EXPECT_EQ(range, RangeRows(counts.rewrites));
  EXPECT_EQ(load, LoadRows(counts.loads));
  EXPECT_TRUE(claims.empty() || claims.rbegin()->first == "claim/" + Key(claims.size() - 1));
  EXPECT_EQ(rows.size(), 1 + range.size() + load.size() + claims.size());
  return counts;
}

Result<Counts> AuditSnapshot(const Db& db) {
  TAMIS_ASSIGN_OR_RETURN(const Family other, db.FindFamily("other"));
  const Snapshot snapshot = db.GetSnapshot();
  const ReadOptions then{.snapshot = &snapshot};
  TAMIS_ASSIGN_OR_RETURN(const Rows rows, ScanBothWays(db.DefaultFamily(), then));
  TAMIS_ASSIGN_OR_RETURN(const auto counter, other.Get("counter", then));
  EXPECT_EQ(counter, rows.at("counter"));
  return Audit(rows);
}

class ThreadsTest : public testing::Test {
 protected:
  using Step = std::function<Status()>;

  Status Raise(const Family& other, bool sync) {
    TAMIS_ASSIGN_OR_RETURN(const auto before, db_->Get("counter"));
    const std::string after = std::to_string(std::stoull(before.value()) + 1);
    WriteBatch batch;
    batch.Expect(other, "counter", before);
    batch.Put("counter", after);
    batch.Put(other, "counter", after);
    const Status status = db_->Write(batch, {.sync = sync});
    if (status.ok()) ++done_.raises;
    return status.code() == StatusCode::kConflict ? Status() : status;
  }

  // The claims are bounded, or the readers would fall ever further behind.
  Status Claim() {
    const uint64_t next = std::min(done_.claims.load(), 20 * (done_.loads + 1));
    TAMIS_ASSIGN_OR_RETURN(const bool won, db_->PutIfAbsent("claim/" + Key(next), "mine"));
    if (won) ++done_.claims;
    return {};
  }

  Status Rewrite() {
    WriteBatch batch;
    batch.DeleteRange(KeyRange::Prefix("range/"));
    for (const auto& [key, value] : RangeRows(done_.rewrites + 1)) batch.Put(key, value);
    TAMIS_RETURN_IF_ERROR(db_->Write(batch));
    ++done_.rewrites;
    return {};
  }

  Status Load() {
    BulkLoader loader = db_->NewBulkLoader();
    for (const auto& [key, value] : LoadRows(done_.loads + 1))
      TAMIS_RETURN_IF_ERROR(loader.Put(key, value));
    TAMIS_RETURN_IF_ERROR(loader.Finish());
    ++done_.loads;
    return {};
  }

  Counts Done() const { return {done_.raises, done_.claims, done_.rewrites, done_.loads}; }

  // A read must see all that had returned before it began.
  Status ExpectFresh(const std::function<Result<Counts>()>& read) const {
    const Counts before = Done();
    TAMIS_ASSIGN_OR_RETURN(const Counts seen, read());
    EXPECT_GE(seen.raises, before.raises);
    EXPECT_GE(seen.claims, before.claims);
    EXPECT_GE(seen.rewrites, before.rewrites);
    EXPECT_GE(seen.loads, before.loads);
    return {};
  }

  Result<Counts> AuditIterator() {
    TAMIS_ASSIGN_OR_RETURN(const Rows rows, ScanBothWays(db_->DefaultFamily(), {}));
    return Audit(rows);
  }

  Result<Counts> AuditCheckpoint() {
    const TempDir copy;
    TAMIS_RETURN_IF_ERROR(db_->Checkpoint(copy.path() / "db"));
    return AuditSnapshot(Must(Db::Open(copy.path() / "db")));
  }

  Status LookUp() {
    const uint64_t least = done_.loads;
    const std::array<std::string, 2> keys = {"load/" + Key(0), "load/" + Key(49)};
    TAMIS_ASSIGN_OR_RETURN(const auto values,
                           db_->MultiGet(std::array<std::string_view, 2>{keys[0], keys[1]}));
    EXPECT_EQ(values[0], values[1]);
    EXPECT_GE(std::stoull(values[0].value_or("0")), least);
    TAMIS_ASSIGN_OR_RETURN(const Explanation later, db_->Explain(keys[1]));
    EXPECT_GE(std::stoull(later.value.value_or("0")), std::stoull(values[1].value_or("0")));
    db_->GetStatistics();
    return db_->ApproximateSize().status();
  }

  std::vector<Step> Steps(const Family& other) {
    const auto read_only = [this] {
      return AuditSnapshot(Must(Db::Open(db_.path(), {.read_only = true})));
    };
    return {
        [=, this] { return Raise(other, /*sync=*/false); },
        [=, this] { return Raise(other, /*sync=*/true); },
        [this] { return Claim(); },
        [this] { return Claim(); },
        [this] { return Rewrite(); },
        [this] { return Load(); },
        [this] { return LookUp(); },
        [this] { return ExpectFresh([this] { return AuditIterator(); }); },
        [this] { return ExpectFresh([this] { return AuditSnapshot(*db_); }); },
        [this] { return ExpectFresh([this] { return AuditCheckpoint(); }); },
        [=, this] {
          TAMIS_RETURN_IF_ERROR(ExpectFresh(read_only));
          return other.Flush();
        },
        [this] { return db_->Flush(); },
        [this] { return db_->Compact(KeyRange::From("load/")); },
    };
  }

  TestDb db_{{.family = TinyFamily(), .file_system = FileSystem::Default()}, Scheduling::kThreaded};
  Tally<std::atomic<uint64_t>> done_;
};

TEST_F(ThreadsTest, EveryKindOfCallAtOnceAndThenAClose) {
  ASSERT_OK(db_->Put("counter", "0"));
  ASSERT_OK(Must(db_->OpenFamily("other", TinyFamily())).Put("counter", "0"));
  for (const int least_steps : {1, 2, 4, 8}) {
    const std::vector<Step> steps = Steps(Must(db_->FindFamily("other")));
    std::latch under_way(std::ssize(steps));
    std::vector<BackgroundCall> threads;
    threads.reserve(steps.size());
    for (const Step& step : steps) {
      // An exception would leave the latch shut, so it ends the program instead.
      threads.emplace_back([&]() noexcept {
        Status status;
        for (int i = 0; i < least_steps && status.ok(); ++i) status = step();
        under_way.count_down();
        while (status.ok()) status = step();
        return status;
      });
    }
    under_way.wait();
    EXPECT_OK(db_->Close());
    for (BackgroundCall& thread : threads) EXPECT_ERROR(thread.Join(), StatusCode::kClosed);

    // "Closed" means that nothing was written, so the counts are exact.
    ASSERT_OK(db_.Reopen());
    const Counts kept = Must(AuditSnapshot(*db_));
    EXPECT_EQ(kept.raises, done_.raises);
    EXPECT_EQ(kept.claims, done_.claims);
    EXPECT_EQ(kept.rewrites, done_.rewrites);
    EXPECT_EQ(kept.loads, done_.loads);
  }
}

}  // namespace
}  // namespace tamis::test
