#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <utility>

#include "db/store/expiry_clock.h"
#include "db/store/file_names.h"
#include "db/store/own_folder.h"
#include "db/tree/timeline.h"
#include "table/row.h"
#include "table/table_context.h"
#include "tamis/clock.h"
#include "util/counters.h"
#include "util/cpu.h"
#include "util/executor.h"
#include "util/task.h"

namespace tamis::internal {

// What all the parts of an open database share. Each member is constant or safe for any thread.
// Parts start each other's work by waking a task, so none needs to know the ones after it.
struct Context : TableContext {
  Context(std::filesystem::path path, const Options& options, std::shared_ptr<Executor> background)
      : TableContext(options, std::make_shared<OwnFolder>(options.file_system, path)),
        folder(static_cast<OwnFolder&>(*file_system)),
        directory(std::move(path)),
        read_only(options.read_only),
        map_log(options.map_log),
        clock(options.clock != nullptr ? options.clock : Clock::Default()),
        executor(std::move(background)) {
    snapshots.on_oldest_released = [this] { WatchPace(); };
  }

  // The sequence that a read keeps to. The read takes its view first: the other way round, a
  // compaction in between could drop a version that the sequence sees, since no snapshot protects
  // it.
  Sequence SequenceAfterView(std::optional<Sequence> snapshot) const {
    return snapshot ? *snapshot : last_sequence.load();
  }

  // Has the compactor look again in a while, and go on looking until the writes pause.
  void WatchPace() { pace_check.WakeAfter(std::chrono::seconds(1)); }

  std::filesystem::path PathOf(FileType type, uint64_t number) const {
    return directory / FileName(type, number);
  }

  OwnFolder& folder;  // the same object as file_system
  const std::filesystem::path directory;
  const bool read_only;
  const bool map_log;
  const std::shared_ptr<Clock> clock;
  const std::shared_ptr<Executor> executor;

  std::atomic<bool> closing = false;
  std::atomic<uint64_t> next_file_number = 1;
  PerThread<Counters> counters;  // those that belong to no family
  SnapshotList snapshots;
  ExpiryClock time{*clock};
  // Shared by calls that work on files from the caller's thread. A close waits for them, so they
  // look at `closing` once they have it, and often after that.
  std::shared_ptr<std::shared_mutex> file_work = std::make_shared<std::shared_mutex>();
  // How many forks lie between the open and this process. A call that has run a callback of the
  // program's looks whether this has changed, since the child must not go on with the parent's
  // work.
  std::atomic<uint32_t> forks = 0;

  Task flush{*executor, Lane::kFlush, closing};
  Task compaction{*executor, Lane::kCompaction, closing};
  Task pace_check{*executor, Lane::kCompaction, closing};
  Task spare_log{*executor, Lane::kChores, closing};
  Task cleanup{*executor, Lane::kChores, closing};
  Task space_check{*executor, Lane::kChores, closing};
  Task status_update{*executor, Lane::kChores, closing};
  Task paging_notice{*executor, Lane::kChores, closing};

  // Writes up to this one are visible. It moves only between batches.
  alignas(kCacheLineSize) std::atomic<Sequence> last_sequence = 0;
  // True while a batch enters the memstores. A child of fork() could not read them in that state.
  std::atomic<bool> applying = false;
  // The sizes of the log files, for the statistics.
  std::atomic<uint64_t> current_log_bytes = 0;
  std::atomic<uint64_t> sealed_log_bytes = 0;
};

}  // namespace tamis::internal
