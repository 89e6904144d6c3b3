// The write-ahead logs of an open database. The *current* log takes the writes. *Sealed* logs take
// no more, but hold writes that are not all flushed. The *next* log, if there is one, is still
// empty.
//
// Invariants:
// - A log is in the manifest before anything is written to it, so the loss of one is noticed. The
//   next log is made in the background, so that writers do not wait for those syncs.
// - Sequences run on without a gap from log to log, so recovery can tell where history ends.
// - A log is synced only after all earlier ones, so what survives is a prefix of history.
// - Once a sync has failed, nobody knows what the disk holds. No log is written or synced until
//   Replace has put all their writes into tables, and a new log has taken their place.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "db/log/log_file.h"
#include "db/store/edit.h"
#include "db/store/manifest.h"
#include "db/store/obsolete_files.h"
#include "db/tree/commit_lock.h"
#include "db/tree/timeline.h"
#include "tamis/statistics.h"
#include "util/logger.h"
#include "util/mutex.h"
#include "util/task.h"

namespace tamis::internal {

// The logs that an open leaves. The manifest lists them all.
struct OpenedLogs {
  NewLog current;
  // Earlier logs stay only if the disk had no room to turn them into tables. They are synced.
  std::map<uint64_t, uint64_t> kept_sizes = {};  // by file number
  Sequence kept_base = 0;                        // They hold the writes after this one.
};

class LogSet {
 public:
  // `flush` is the task that calls Replace after a failed sync, and `next_log` the one that calls
  // PrepareNextLog.
  LogSet(FileStore& store, Manifest& manifest, ObsoleteFiles& obsolete, const Timeline& timeline,
         CommitLock& commit_lock, Task& flush, Task& next_log, const Logger& logger,
         OpenedLogs logs);

  // Appends a batch whose first operation has the sequence `first`. It counts only once the
  // Timeline has published it. If an append fails, every batch that is not yet published is
  // cancelled, and later writes use its sequences again.
  Status Append(Sequence first, std::string_view batch) TAMIS_REQUIRES(kCommitter);
  // Makes everything up to `last`, which was appended last, survive power loss.
  Status Sync(Sequence last) TAMIS_REQUIRES(kCommitter);
  // Seals the current log if the next one is ready, and otherwise asks for one. After a failed sync
  // it does nothing, so that the next log is left for Replace.
  void Rotate() TAMIS_REQUIRES(kCommitter) TAMIS_EXCLUDES(mutex_);
  // A write whose append failed may lie whole in the file. This makes `edit` say that it does not
  // count.
  void CancelFailedWrites(Edit& edit) const TAMIS_REQUIRES(kCommitter);
  // Has the manifest confirmed before anything more is appended.
  void DistrustManifest() TAMIS_REQUIRES(kCommitter) { manifest_in_doubt_ = true; }
  // Returns the last write of the oldest logs that should go because the logs are many, or exceed
  // `most_bytes`. It returns 0 if none should.
  Sequence Overdue(uint64_t most_bytes) const TAMIS_REQUIRES(kCommitter) TAMIS_EXCLUDES(mutex_);

  // Any thread may make the rest of the calls.

  // Makes every visible write survive power loss.
  Status SyncAll() TAMIS_EXCLUDES(kCommitter);
  // Makes sure that the writes up to `sequence` are in sealed logs, which may take I/O.
  Status SealThrough(Sequence sequence) TAMIS_EXCLUDES(kCommitter);
  // Makes the next log, unless it exists.
  Status PrepareNextLog() TAMIS_EXCLUDES(making_mutex_, mutex_);

  // Adds to a flush's edit the removal of the sealed logs that end at or before `unneeded`. It
  // syncs those that stay, if they have writes up to `flushed`.
  Status PrepareFlush(Sequence flushed, Sequence unneeded, Edit& edit) TAMIS_EXCLUDES(mutex_);
  // Lets go of those logs, once that edit has been committed.
  void Release(const Edit& edit) TAMIS_EXCLUDES(mutex_);

  // Swaps all the logs for an empty one. `flush_all` must put every write into tables, and commit
  // them together with the edit that it is given. Every memstore must have been sealed, and no
  // write can follow, as is so after a failed sync and during a close.
  Status Replace(const std::function<Status(const Edit&)>& flush_all) TAMIS_EXCLUDES(kCommitter);
  // After a failed sync, waits until the logs have been replaced, or gives the flush's error.
  Status AwaitReplacementIfFailed() TAMIS_EXCLUDES(kCommitter) {
    if (!sync_failed_) [[likely]]
      return {};
    return flush_.RunUntil([this] { return !sync_failed_; });
  }
  // Says whether a sync has failed since the logs were last replaced. Health gives that error.
  bool sync_failed() const { return sync_failed_; }
  Status Health() const { return sync_failed_ ? Failure() : Status(); }

  // Syncs, and records in the manifest the last write and the time. It may be called again.
  Status Finish() TAMIS_EXCLUDES(kCommitter);
  // Closes the files.
  Status Close() TAMIS_EXCLUDES(kCommitter, mutex_);

  // The current log starts after this write. Every write up to it has reached its memstore.
  Sequence SealedThrough() const { return current_base_; }
  // Every write up to this one survives power loss. Later ones may too.
  Sequence SyncedThrough() const { return synced_; }
  // Returns the size of the current log and the sealed ones.
  uint64_t bytes() const { return current_bytes_ + sealed_bytes_; }
  void AddStatistics(Statistics& statistics) const;

 private:
  struct Sealed {
    Sealed(NewLog log, Sequence before, Sequence through)
        : number(log.number),
          base(before),
          last(through),
          size(log.writer.size()),
          writer(std::move(log.writer)) {}
    Sealed(uint64_t synced_log, uint64_t bytes, Sequence before, Sequence through)
        : number(synced_log), base(before), last(through), size(bytes) {}

    const uint64_t number;
    const Sequence base;  // It holds the writes after this one.
    const Sequence last;
    const uint64_t size;
    Mutex mutex;
    std::optional<RecordWriter> writer TAMIS_GUARDED_BY(mutex);  // until it is synced
  };

  Status ForceRotate() TAMIS_REQUIRES(kCommitter);
  std::vector<std::shared_ptr<Sealed>> SealedLogs() const TAMIS_EXCLUDES(mutex_);
  void CountAppended(uint64_t size_before) TAMIS_REQUIRES(kCommitter);
  Status SyncSealed(Sealed& log);
  Status NoteSync(Status status) TAMIS_EXCLUDES(mutex_);
  Status Failure() const TAMIS_EXCLUDES(mutex_);

  FileStore& store_;
  Manifest& manifest_;
  ObsoleteFiles& obsolete_;
  const Timeline& timeline_;
  CommitLock& commit_lock_;
  Task& flush_;
  Task& next_log_task_;
  const Logger& logger_;

  NewLog current_ TAMIS_GUARDED_BY(kCommitter);
  // An append has failed, so the current log may end in anything.
  bool append_failed_ TAMIS_GUARDED_BY(kCommitter) = false;
  bool next_requested_ TAMIS_GUARDED_BY(kCommitter) = false;
  bool manifest_in_doubt_ TAMIS_GUARDED_BY(kCommitter) = false;
  // These change under the commit lock, and any thread may read them.
  std::atomic<Sequence> current_base_;
  std::atomic<Sequence> synced_;
  std::atomic<uint64_t> current_bytes_;
  std::atomic<uint64_t> bytes_appended_ = 0;

  std::atomic<uint64_t> sealed_bytes_ = 0;
  std::atomic<uint64_t> syncs_ = 0;
  std::atomic<bool> sync_failed_ = false;

  Mutex making_mutex_;  // It is held while the next log is made.
  mutable Mutex mutex_;
  std::optional<NewLog> next_ TAMIS_GUARDED_BY(mutex_);
  std::deque<std::shared_ptr<Sealed>> sealed_ TAMIS_GUARDED_BY(mutex_);
  Status failure_ TAMIS_GUARDED_BY(mutex_);
};

}  // namespace tamis::internal
