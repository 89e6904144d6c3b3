#pragma once

#include <memory>
#include <utility>

#include "db/store/edit.h"
#include "db/store/expiry_clock.h"
#include "db/store/file_store.h"
#include "tamis/status.h"
#include "util/mutex.h"

namespace tamis::internal {

// The manifest of a database that is open for writing: the record of its families, tables and logs.
// This class keeps the present state and puts commits in order. Any thread may call.
class Manifest {
 public:
  // `state` is stored by the first commit, if the store does not have it yet.
  Manifest(FileStore& store, ExpiryClock& time, Edit state)
      : store_(store), time_(time), state_(std::move(state)), writer_(store.NewManifestWriter()) {}

  // Stores `edit`, along with the next file number and the time. On success it survives power loss.
  // On failure it is not part of the state, but a crash may bring it back until Confirm or a later
  // commit succeeds.
  Status Commit(Edit edit) TAMIS_EXCLUDES(mutex_);
  // Makes sure that no other state can come back, so that files outside this one may be deleted.
  Status Confirm() TAMIS_EXCLUDES(mutex_);
  // Confirms the state, and refuses all later calls.
  Status Close() TAMIS_EXCLUDES(mutex_);

 private:
  FileStore& store_;
  ExpiryClock& time_;
  Mutex mutex_;
  Edit state_ TAMIS_GUARDED_BY(mutex_);
  std::unique_ptr<ManifestWriter> writer_ TAMIS_GUARDED_BY(mutex_);  // null once closed
};

}  // namespace tamis::internal
