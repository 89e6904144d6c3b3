// The write-ahead logs of an open database: the current one, sealed ones whose writes are not all
// flushed, and perhaps a spare.
//
// Invariants:
// - A log is in the manifest before anything is written to it, so the loss of one is noticed. The
//   spare is made in the background, so that writers do not wait for those syncs.
// - Sequences run on without a gap from log to log, so recovery can tell where history ends.
// - A log is synced only after all earlier ones, so what survives is a prefix of history.
// - Once a sync has failed, nobody knows what the disk holds. No log is written or synced until the
//   Flusher has put all their writes into tables, and a new log has taken their place.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "db/engine/context.h"
#include "db/jobs/cleaner.h"
#include "db/store/edit.h"
#include "db/store/manifest.h"
#include "db/store/record_file.h"
#include "util/mutex.h"

namespace tamis::internal {

struct NewLog {
  uint64_t number;
  RecordWriter writer;
};

// An empty log that survives power loss, but that the manifest does not list yet.
Result<NewLog> CreateLog(Context& context);

// The logs that an open leaves. The manifest lists them all.
struct OpenedLogs {
  NewLog current;
  // Earlier ones stay only if the disk had no room to turn them into tables. They are synced.
  std::map<uint64_t, uint64_t> kept_sizes = {};  // by number
  Sequence kept_base = 0;                        // they hold the writes after this one
};

class LogSet {
 public:
  LogSet(Context& context, Manifest& manifest, Janitor& janitor, OpenedLogs logs);

  // These are for the holder of the commit lock. Context::last_sequence says which of the appended
  // records count: after a failure the others are cancelled, and their sequences used again.

  Status Append(Sequence first, std::string_view batch);
  // Makes everything up to `last`, which was appended last, survive power loss.
  Status Sync(Sequence last);
  // Seals the current log if a spare is ready, and otherwise asks for one. After a failed sync it
  // leaves the spare for Restart.
  void Rotate() TAMIS_EXCLUDES(mutex_);
  // Seals it in any case, which may take I/O.
  Status ForceRotate();
  // A write whose append failed may lie whole in the file. Has `edit` say that it does not count.
  void CancelFailedWrites(Edit& edit) const;
  // Nothing more is appended until the manifest has been confirmed.
  void DistrustManifest() { manifest_in_doubt_ = true; }
  // When no more can be appended: adds to `edit` the removal of every log but the spare.
  void PrepareRestart(Edit& edit) const TAMIS_EXCLUDES(mutex_);
  // Goes on in the spare, after that edit was committed.
  void Restart(const Edit& edit) TAMIS_EXCLUDES(mutex_);
  // Syncs, and has the manifest vouch for every write and note the time. It may be called again.
  Status Finish();
  // Closes the files.
  Status Close() TAMIS_EXCLUDES(mutex_);
  // Of all the logs but the spare.
  uint64_t bytes() const TAMIS_EXCLUDES(mutex_);
  // A memstore with a write up to this one keeps too much log alive; 0 if the logs are few and
  // within `most_bytes`.
  Sequence Overdue(uint64_t most_bytes) const TAMIS_EXCLUDES(mutex_);

  // Any thread may call these.

  Status PrepareSpare() TAMIS_EXCLUDES(spare_mutex_, mutex_);
  bool failed() const { return failed_; }
  Status Health() const { return failed_ ? Failure() : Status(); }
  // The current log starts after this write. Every write up to it has reached its memstore.
  Sequence SealedThrough() const { return current_base_; }
  // Every write up to this one survives power loss. Later ones may too.
  Sequence SyncedThrough() const { return synced_; }
  // Adds to a flush's edit the removal of the sealed logs that end at or before `unneeded`, and
  // syncs those that are left with writes up to `flushed`.
  Status PrepareFlush(Sequence flushed, Sequence unneeded, Edit& edit) TAMIS_EXCLUDES(mutex_);
  // After that edit was committed.
  void Release(const Edit& edit) TAMIS_EXCLUDES(mutex_);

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
    const Sequence base;  // it holds the writes after this one
    const Sequence last;
    const uint64_t size;
    Mutex mutex;
    std::optional<RecordWriter> writer TAMIS_GUARDED_BY(mutex);  // until it is synced
  };

  std::vector<std::shared_ptr<Sealed>> SealedLogs() const TAMIS_EXCLUDES(mutex_);
  void CountAppended(uint64_t size_before);
  Status SyncSealed(Sealed& log);
  Status NoteSync(Status status) TAMIS_EXCLUDES(mutex_);
  Status Failure() const TAMIS_EXCLUDES(mutex_);

  Context& context_;
  Manifest& manifest_;
  Janitor& janitor_;

  // Under the commit lock.
  NewLog current_;
  std::atomic<Sequence> current_base_;  // any thread may read it
  std::atomic<Sequence> synced_;        // and this
  bool broken_ = false;                 // an append failed, so the current log may end in anything
  bool spare_requested_ = false;
  bool manifest_in_doubt_ = false;

  Mutex spare_mutex_;  // held while one is made
  mutable Mutex mutex_;
  std::optional<NewLog> spare_ TAMIS_GUARDED_BY(mutex_);
  std::deque<std::shared_ptr<Sealed>> sealed_ TAMIS_GUARDED_BY(mutex_);
  Status failure_ TAMIS_GUARDED_BY(mutex_);
  std::atomic<bool> failed_ = false;
};

}  // namespace tamis::internal
