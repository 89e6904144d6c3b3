#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>

#include "tamis/db.h"
#include "tests/support/files.h"
#include "tests/support/random.h"
#include "tests/support/stepped_executor.h"
#include "tests/support/temp_dir.h"
#include "tests/support/watched_file_system.h"

namespace tamis::test {

enum class Scheduling : uint8_t { kStepped, kThreaded };

// A database in a temporary folder, on a watched file system. It is open from the start.
class TestDb {
 public:
  explicit TestDb(Options options = {}, Scheduling scheduling = Scheduling::kStepped,
                  uint64_t seed = 1);
  TestDb(const TestDb&) = delete;
  TestDb& operator=(const TestDb&) = delete;
  ~TestDb();

  // The database of the last open that worked, closed or not.
  Db& operator*() { return db_; }
  Db* operator->() { return &db_; }

  // Closes if need be, ignoring the outcome, and opens with options().
  Status Reopen();
  // What the death of the process would leave now.
  FolderImage Photograph() { return files_->Photograph(path_); }
  // As Reopen(), on `image` in place of the present files.
  Status ReopenFrom(const FolderImage& image);
  // Reopens as after the death of the process.
  Status Crash() { return ReopenFrom(Photograph()); }

  // Lets ten virtual seconds pass, with Scheduling::kStepped.
  void StayIdle() { executor_->Sleep(std::chrono::seconds(10)); }
  // Logs and all, but for the reserve, which an empty database has too.
  uint64_t FolderBytes() const;

  const std::filesystem::path& path() const { return path_; }
  // For the next open. A file system given here takes the place of files().
  Options& options() { return options_; }
  WatchedFileSystem& files() { return *files_; }
  // Of the last open, with Scheduling::kStepped.
  SteppedExecutor& executor() { return *executor_; }
  uint64_t metric(Metric which) const { return db_.GetStatistics()[which]; }

 private:
  Result<Db> Open();

  const TempDir folder_;
  const std::filesystem::path path_ = folder_.path() / "db";
  const std::shared_ptr<WatchedFileSystem> files_ = std::make_shared<WatchedFileSystem>();
  Options options_;
  const Scheduling scheduling_;
  Random seeds_;
  std::shared_ptr<SteppedExecutor> executor_;
  Db db_;
};

// Sizes so small that a few hundred rows make many memstores, tables and blocks.
FamilyOptions TinyFamily();
// Each Flush() makes one run, which stays until Compact().
FamilyOptions ManualFamily();

}  // namespace tamis::test
