// A program that forks while a database is open.

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "tamis/db.h"
#include "tests/support/assertions.h"
#include "tests/support/child_process.h"
#include "tests/support/files.h"
#include "tests/support/rows.h"
#include "tests/support/sanitizers.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_db.h"

// A child opens a database of its own here, and so starts threads. ThreadSanitizer asks this name.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const char* __tsan_default_options() { return "die_after_fork=0"; }

namespace tamis::test {
namespace {

using namespace std::chrono_literals;

// Lets one process wait for another.
class Baton {
 public:
  Baton() { Insist(pipe(ends_.data()) == 0, "a pipe can be made"); }
  Baton(const Baton&) = delete;
  Baton& operator=(const Baton&) = delete;
  ~Baton() {
    for (const int end : ends_) close(end);
  }

  void Pass(char token = 1) const {
    Insist(write(ends_[1], &token, 1) == 1, "the baton is passed");
  }
  char Await() const {
    char token = 0;
    Insist(read(ends_[0], &token, 1) == 1, "the baton comes");
    return token;
  }

 private:
  std::array<int, 2> ends_{};
};

class ForkTest : public testing::Test {
 protected:
  // The budget is so small that readers keep evicting, and so keep taking every lock of the cache.
  Db OpenWithRows(bool read_only) const {
    Options options{.memory_budget = 256 << 10,
                    .max_open_files = 2,
                    .family = FamilyOptions{.memstore_size = 32 << 10, .file_size = 32 << 10}};
    PutAll(Must(Db::Open(path_, options)).DefaultFamily(), rows_);
    options.read_only = read_only;
    return Must(Db::Open(path_, options));
  }

  const TempDir folder_;
  const std::filesystem::path path_ = folder_.path() / "db";
  const Rows rows_ = NumberedRows(6000);
};

TEST_F(ForkTest, EveryChangeInTheChildIsRefusedAndNoFileIsTouched) {
  std::optional<Db> db = Must(Db::Open(path_));
  const Family other = Must(db->OpenFamily("other"));
  PutAndFlush(other, NumberedRows(100));
  PutAll(db->DefaultFamily(), rows_);
  ASSERT_OK(db->WaitForIdle());
  std::optional<BulkLoader> loader = db->NewBulkLoader();
  ASSERT_OK(loader->Put("loaded", "row"));
  std::optional<Iterator> iterator = db->NewIterator();
  std::optional<Snapshot> snapshot = db->GetSnapshot();
  const auto photograph = [&] {
    // The parent's own timer may renew its status file, or replace it.
    FolderImage image;
    for (const auto& entry : std::filesystem::directory_iterator(path_)) {
      if (entry.path().stem() != "WRITER_STATUS")
        image[entry.path().filename()] = ReadFile(entry.path());
    }
    return image;
  };
  const FolderImage before = photograph();

  EXPECT_TRUE(SucceedsInChild([&] {
    WriteBatch batch;
    batch.Put(other, "key", "value");
    for (const Status& status :
         {db->Put("key", "value"), db->Put("key", "value", {.ttl = 1h}), other.Delete(Key(1)),
          db->PutIfAbsent("key", "value").status(), db->DeleteRange(KeyRange::Prefix("k")),
          other.Clear(), db->Write(batch), db->Write({}, {.sync = true}),
          db->OpenFamily("new").status(), db->OpenFamily("other", TinyFamily()).status(),
          db->DropFamily("other"), db->Flush(), other.Compact(), db->WaitForIdle(), db->Health(),
          db->Checkpoint(folder_.path() / "copy"), loader->Finish(),
          db->NewBulkLoader().Put("key", "value")}) {
      Insist(IsError(status, StatusCode::kReadOnly, {"fork"}),
             "the fork is named in: " + status.ToString());
    }
    Insist(Holds(db->DefaultFamily(), rows_, {.snapshot = &*snapshot}), "the memstore can be read");
    Insist(Holds(Must(db->OpenFamily("other")), NumberedRows(100)), "the tables can be read");
    Insist(iterator->key() == Key(0), "an iterator goes on");
    Insist(IsError(Db::Open(path_), StatusCode::kLocked), "the parent has the lock");
    db.reset();
    Insist(IsError(other.Get(Key(1)), StatusCode::kClosed), "the handles are closed");
    loader.reset();
    iterator.reset();
    snapshot.reset();
  }));

  EXPECT_TRUE(photograph() == before);
  EXPECT_ERROR(Db::Open(path_), StatusCode::kLocked);
  ASSERT_OK(db->Put("after", "the fork", {.sync = true}));
  ASSERT_OK(loader->Finish());
  ASSERT_OK(db->Close());
  Rows expected = rows_;
  expected.insert({{"after", "the fork"}, {"loaded", "row"}});
  EXPECT_TRUE(Holds(Must(Db::Open(path_)).DefaultFamily(), expected));
}

TEST_F(ForkTest, AChildThatLingersHoldsNoLockAndCanOpenAfresh) {
  const Db db = Must(Db::Open(path_));
  ASSERT_OK(db.Put("parent", "1"));
  const Baton parent_has_closed;
  const ChildProcess child([&](const ChildProcess::Report& report) {
    parent_has_closed.Await();
    {
      const Db own = Must(Db::Open(path_));
      Must(own.Put("child", "2"));
      Must(db.Close());
      Must(own.Flush());
    }
    report(1);
  });
  ASSERT_OK(db.Close());
  ASSERT_OK(Db::Open(path_));
  parent_has_closed.Pass();
  ASSERT_TRUE(child.NextReport());
  EXPECT_TRUE(Holds(Must(Db::Open(path_)).DefaultFamily(), {{"parent", "1"}, {"child", "2"}}));
}

// As a daemon starts: the parent leaves without closing anything.
TEST_F(ForkTest, TheChildOfAParentThatDiedCanOpenAfresh) {
  const Baton outcome;
  ASSERT_TRUE(SucceedsInChild([&] {
    static const Db inherited = Must(Db::Open(path_));
    Must(inherited.Put("parent", "1"));
    const pid_t parent = getpid();
    if (fork() != 0) return;
    while (getppid() == parent) std::this_thread::sleep_for(1ms);
    const Result<Db> own = Db::Open(path_);
    const bool worked = own.ok() && own->Put("child", "2").ok() && own->Close().ok();
    outcome.Pass(worked ? 'y' : 'n');
    _exit(0);
  }));
  ASSERT_EQ(outcome.Await(), 'y');
  EXPECT_TRUE(Holds(Must(Db::Open(path_)).DefaultFamily(), {{"parent", "1"}, {"child", "2"}}));
}

TEST_F(ForkTest, AChildThatReturnsFromAProgressCallbackLeavesTheWorkToItsParent) {
  const Db db = Must(Db::Open(path_, {.family = FamilyOptions{.file_size = 64 << 10}}));
  const Rows rows = NumberedRows(20'000);
  BulkLoader loader = db.NewBulkLoader();
  for (const auto& [key, value] : rows) ASSERT_OK(loader.Put(key, value));
  const std::filesystem::path copy = folder_.path() / "copy";
  const std::vector<std::function<Status(const ProgressCallback&)>> calls = {
      [&](const ProgressCallback& progress) { return loader.Finish(progress); },
      [&](const ProgressCallback& progress) { return db.Compact({}, progress); },
      [&](const ProgressCallback& progress) { return db.Checkpoint(copy, progress); }};
  for (const auto& call : calls) {
    pid_t child = -1;
    int exit_status = -1;
    const Status status = call([&](const Progress& progress) {
      if (child != -1 || progress.done == 0) return;
      child = fork();
      if (child != 0) waitpid(child, &exit_status, 0);
    });
    if (child == 0) _exit(IsError(status, StatusCode::kReadOnly, {"fork"}) ? 0 : 1);
    EXPECT_OK(status);
    EXPECT_EQ(exit_status, 0);
  }
  EXPECT_TRUE(Must(db.Verify()).problems.empty());
  EXPECT_EQ(Scan(Must(Db::Open(copy)).DefaultFamily()), rows);
}

// Runs `work` again and again on threads of its own.
class BusyThreads {
 public:
  BusyThreads(size_t count, const std::function<void(uint64_t)>& work) {
    for (size_t thread = 0; thread < count; ++thread) {
      threads_.emplace_back([work, thread](const std::stop_token& stop) {
        for (uint64_t turn = thread * 1000; !stop.stop_requested(); ++turn) work(turn * 7919);
      });
    }
  }

 private:
  std::vector<std::jthread> threads_;
};

constexpr int kForks = kSanitized ? 10 : 40;

TEST_F(ForkTest, AReadOnlyDbWorksInTheChildWhateverOtherThreadsWereDoing) {
  std::optional<Db> db = OpenWithRows(/*read_only=*/true);
  const BusyThreads readers(2, [&](uint64_t number) {
    const Snapshot snapshot = db->GetSnapshot();
    Must(db->Get(Key(number % rows_.size()), {.snapshot = &snapshot}));
  });
  for (int round = 0; round < kForks; ++round) {
    ASSERT_TRUE(SucceedsInChild([&] {
      for (uint64_t number = 0; number < rows_.size(); number += 97)
        Insist(Must(db->Get(Key(number))) == Value(number), "a lookup is right");
      if (round == 0) Must(db->Checkpoint(folder_.path() / "copy"));
      Must(db->Close());
      db.reset();
    }));
  }
}

TEST_F(ForkTest, AReadOnlyDbKeepsItsTablesInTheChildAfterTheParentHasClosed) {
  const Db db = OpenWithRows(/*read_only=*/true);
  const Baton tables_are_obsolete;
  const ChildProcess child([&](const ChildProcess::Report& report) {
    tables_are_obsolete.Await();
    report(Scan(db.DefaultFamily()).size());
  });
  ASSERT_OK(db.Close());
  const Db writer = Must(Db::Open(path_));
  ASSERT_OK(writer.Clear());
  ASSERT_OK(writer.Compact());
  tables_are_obsolete.Pass();
  EXPECT_EQ(child.NextReport(), rows_.size());
}

TEST_F(ForkTest, BesideBusyWritersAReadInTheChildIsRightOrNamesTheFork) {
  std::optional<Db> db = OpenWithRows(/*read_only=*/false);
  {
    const BusyThreads workers(2, [&](uint64_t number) {
      number %= rows_.size();
      Must(db->Put(Key(number), Value(number)));
      Must(db->Get(Key(number / 2)));
    });
    for (int round = 0; round < kForks; ++round) {
      ASSERT_TRUE(SucceedsInChild([&] {
        for (uint64_t number = 0; number < rows_.size(); number += 97) {
          const Result<std::optional<std::string>> value = db->Get(Key(number));
          Insist(value.ok() ? *value == Value(number)
                            : bool(IsError(value, StatusCode::kClosed, {"fork"})),
                 "a lookup is right or names the fork: " + value.status().ToString());
        }
        db.reset();
      }));
    }
  }
  EXPECT_TRUE(Holds(db->DefaultFamily(), rows_));
}

}  // namespace
}  // namespace tamis::test
