// SIGKILL for a process in which several threads write to real files.

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <new>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/assertions.h"
#include "tests/support/child_process.h"
#include "tests/support/files.h"
#include "tests/support/ledger.h"
#include "tests/support/random.h"
#include "tests/support/temp_dir.h"

namespace tamis::test {
namespace {

// Thread t writes the entries t, t + kThreads, ...
constexpr uint64_t kThreads = 4;
constexpr uint64_t kKillsForEachDatabase = 8;

// It lies in shared memory, so that no system call stands between two writes.
struct Progress {
  std::array<std::atomic<uint64_t>, kThreads> returned{};
  std::atomic<bool> opened = false;
};

std::shared_ptr<Progress> NewProgress() {
  void* memory =
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {new (memory) Progress, [](Progress* progress) { munmap(progress, sizeof(Progress)); }};
}

class KillLoopTest : public testing::TestWithParam<bool> {
 protected:
  // Reports once, after `writes` entries, and goes on.
  void Write(uint64_t writes, bool syncs, const ChildProcess::Report& report) {
    const Db db = Must(Db::Open(folder_.path(), options_));
    progress_->opened = true;
    std::atomic<uint64_t> written = 0;
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (uint64_t thread = 0; thread < kThreads; ++thread) {
      threads.emplace_back([&, thread] {
        for (std::atomic<uint64_t>& count = progress_->returned[thread];; ++count) {
          Must(WriteEntry(db, count * kThreads + thread, {.sync = syncs && count % 64 == 0}));
          if (++written == writes) report(writes);
        }
      });
    }
  }

  void WriteAndKill(Random& random) {
    const uint64_t writes = 1 + random.Below(6000);
    // For a while after each sync, the log is not mapped.
    const bool syncs = random.OneIn(4);
    progress_->opened = false;
    ChildProcess writer([&](const auto& report) { Write(writes, syncs, report); });
    // Otherwise the kill comes early, often during recovery.
    if (!random.OneIn(5)) {
      ASSERT_EQ(writer.NextReport(), writes);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random.Below(3000)));
    ASSERT_TRUE(writer.Kill()) << "the writer had died by itself";

    while_opening_ += progress_->opened ? 0U : 1U;
    const auto preallocated = [&](const std::string& name) {
      return ReadFile(folder_.path() / name).ends_with(std::string(64, '\0'));
    };
    while_mapped_ +=
        std::ranges::any_of(NamesEndingIn(folder_.path(), ".log"), preallocated) ? 1U : 0U;
  }

  // Each thread's entries must be those that returned, and perhaps the next.
  void Check(bool read_only) {
    Options options = options_;
    options.read_only = read_only;
    const Entries found = ReadEntries(Must(Db::Open(folder_.path(), options)));
    Entries expected;
    for (uint64_t thread = 0; thread < kThreads; ++thread) {
      std::atomic<uint64_t>& count = progress_->returned[thread];
      if (found.contains(count * kThreads + thread)) ++count;
      for (uint64_t i = 0; i < count; ++i) expected.insert(i * kThreads + thread);
    }
    ASSERT_EQ(found, expected);
  }

  void StartAfresh() {
    for (std::atomic<uint64_t>& count : progress_->returned) entries_ += count.exchange(0);
    WriteFolder(folder_.path(), {});
    Must(Db::Open(folder_.path(), options_));
  }

  // Large enough for a log to reach the size from which it is mapped.
  const Options options_{
      .family = FamilyOptions{.memstore_size = 512 << 10, .file_size = 128 << 10},
      .map_log = GetParam()};
  const TempDir folder_;
  const std::shared_ptr<Progress> progress_ = NewProgress();
  uint64_t entries_ = 0;
  uint64_t while_opening_ = 0;
  uint64_t while_mapped_ = 0;
};

TEST_P(KillLoopTest, KeepsEveryWriteThatReturned) {
  const char* asked = std::getenv("TAMIS_KILLS");  // NOLINT(concurrency-mt-unsafe): one thread
  const uint64_t kills = asked != nullptr ? std::stoull(asked) : 4;
  Random random(GetParam() ? 1 : 2);
  for (uint64_t number = 0; number < kills; ++number) {
    SCOPED_TRACE(number);
    if (number % kKillsForEachDatabase == 0) StartAfresh();
    ASSERT_NO_FATAL_FAILURE(WriteAndKill(random));
    // A read-only open leaves the recovery to the next writer.
    ASSERT_NO_FATAL_FAILURE(Check(/*read_only=*/number % 4 != 3));
  }
  StartAfresh();
  std::cout << kills << " kills, " << while_opening_ << " during an open and " << while_mapped_
            << " with a mapped log; " << entries_ << " batches, none lost\n";
}

INSTANTIATE_TEST_SUITE_P(MappedLog, KillLoopTest, testing::Bool());

}  // namespace
}  // namespace tamis::test
