#pragma once

#include <functional>
#include <string>

#include "db/store/folder/folder_store.h"
#include "tamis/clock.h"
#include "tamis/inspect_file.h"
#include "util/executor.h"
#include "util/mutex.h"
#include "util/task.h"

namespace tamis::internal {

// Keeps the status file, through which other processes see the writer's counters. It looks on a
// timer, since a read must not have to wake it, and writes only if something has changed. No write
// waits for it, it syncs nothing, and its failures go no further than the logger.
class StatusKeeper {
 public:
  // Writes the first status, in place of the last writer's. `describe` leaves the times unset, so
  // that an idle database always gives the same description.
  StatusKeeper(FolderStore& store, Executor& executor, Clock& clock,
               std::function<WriterStatus()> describe);

  // Says in the file that the writer has closed, and how that went. The executor has stopped.
  void WriteLast(WriterStatus status, const Status& outcome) TAMIS_EXCLUDES(mutex_);

 private:
  void Look() TAMIS_EXCLUDES(mutex_);
  void Write(WriterStatus status) TAMIS_REQUIRES(mutex_);

  FolderStore& store_;
  Clock& clock_;
  const std::function<WriterStatus()> describe_;
  const WallTime opened_at_;
  Task task_;
  Mutex mutex_;
  std::string seen_ TAMIS_GUARDED_BY(mutex_);  // the last description, encoded
  bool failing_ TAMIS_GUARDED_BY(mutex_) = false;
};

}  // namespace tamis::internal
