// A process that is short of threads or descriptors. Each test lowers the limits of a child.

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>

#include "tamis/db.h"
#include "tests/support/assertions.h"
#include "tests/support/child_process.h"
#include "tests/support/rows.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_db.h"

namespace tamis::test {
namespace {

// Returns the limit that it replaces.
template <class Resource>
rlim_t SetLimit(Resource resource, rlim_t value) {
  rlimit limit{};
  Insist(getrlimit(resource, &limit) == 0, "the limit can be read");
  const rlim_t before = std::exchange(limit.rlim_cur, value);
  Insist(setrlimit(resource, &limit) == 0, "the limit can be set");
  return before;
}

bool BlocksSignals() {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return sigismember(&mask, SIGTERM) == 1;
}

class ProcessLimitsTest : public testing::Test {
 protected:
  // The limit on processes does not bind root.
  void GiveUpRoot() const {
    constexpr uid_t kNobody = 65534;
    std::filesystem::permissions(folder_.path(), std::filesystem::perms::all);
    Insist(geteuid() != 0 || setuid(kNobody) == 0, "root can be given up");
  }

  // About a hundred tables, in five runs that overlap.
  static Rows FillWithTables(const std::filesystem::path& path) {
    return FlushOverlappingRuns(
        Must(Db::Open(path,
                      {.family = FamilyOptions{.file_size = 2 << 10, .auto_compaction = false}}))
            .DefaultFamily(),
        5, 1200);
  }

  const TempDir folder_;
  const std::filesystem::path path_ = folder_.path() / "db";
};

TEST_F(ProcessLimitsTest, AnOpenWithoutThreadsFailsCleanlyAndWorksLater) {
  EXPECT_TRUE(SucceedsInChild([&] {
    GiveUpRoot();
    const rlim_t usual = SetLimit(RLIMIT_NPROC, 1);
    Insist(IsError(Db::Open(path_), StatusCode::kIoError, {"thread"}), "the open names the cause");
    Insist(!BlocksSignals(), "the signal mask is as it was");
    Insist(!std::filesystem::exists(path_), "nothing was made");
    SetLimit(RLIMIT_NPROC, usual);
    Must(Must(Db::Open(path_)).Put("key", "value"));
  }));
}

TEST_F(ProcessLimitsTest, AnOpenDatabaseNeedsNoFurtherThread) {
  EXPECT_TRUE(SucceedsInChild([&] {
    GiveUpRoot();
    const Db db = Must(Db::Open(path_, {.family = TinyFamily()}));
    SetLimit(RLIMIT_NPROC, 1);
    const Rows rows = NumberedRows(20'000);
    PutAll(db.DefaultFamily(), rows);
    Must(db.Compact());
    Must(db.Close());

    // Its metadata crowds out its filters, and it would tell the logger of that from a thread.
    const Options options{.read_only = true, .memory_budget = 256 << 10};
    Insist(Holds(Must(Db::Open(path_, options)).DefaultFamily(), rows),
           "a read-only open needs none");
    Insist(!BlocksSignals(), "the signal mask is as it was");
  }));
}

TEST_F(ProcessLimitsTest, SixtyFourDescriptorsAreEnoughAndTheProgramKeepsSome) {
  const Rows rows = FillWithTables(path_);
  EXPECT_TRUE(SucceedsInChild([&] {
    SetLimit(RLIMIT_NOFILE, 64);
    const Db db = Must(Db::Open(path_));
    Insist(Must(db.ListFiles()).size() > 64, "there are more tables than descriptors");
    Insist(Holds(db.DefaultFamily(), rows), "all rows are read");
    for (int i = 0; i < 10; ++i)
      Insist(open("/dev/null", O_RDONLY) >= 0, "the program can open a file");
    Insist(Must(db.Verify()).problems.empty(), "it verifies");
    Must(db.Compact());
    Must(db.Close());
  }));
}

TEST_F(ProcessLimitsTest, IdleDescriptorsGiveWayToAnyDatabaseOfTheProcess) {
  const Rows rows = FillWithTables(path_);
  EXPECT_TRUE(SucceedsInChild([&] {
    SetLimit(RLIMIT_NOFILE, 128);
    const Db hoarder = Must(Db::Open(path_));
    Insist(Scan(hoarder.DefaultFamily()) == rows, "all rows are read");
    while (open("/dev/null", O_RDONLY) >= 0) {
    }
    const Db other = Must(Db::Open(folder_.path() / "other"));
    PutAndFlush(other.DefaultFamily(), rows);
    Must(hoarder.Compact());
    Insist(Holds(hoarder.DefaultFamily(), rows) && Holds(other.DefaultFamily(), rows),
           "both are read");
  }));
}

}  // namespace
}  // namespace tamis::test
