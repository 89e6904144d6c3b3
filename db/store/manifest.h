#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>

#include "db/engine/context.h"
#include "db/store/edit.h"
#include "db/store/record_file.h"
#include "tamis/status.h"
#include "util/mutex.h"

namespace tamis::internal {

struct ManifestContents {
  Edit state;
  // The files that any of its edits lists. The last edit may not be synced, so an earlier state can
  // still come back.
  std::set<uint64_t> ever_listed;
};

Result<ManifestContents> ReadManifest(FileSystem& file_system,
                                      const std::filesystem::path& directory);

// For a failure after which a change may be on the disk. Most codes promise that nothing was
// written.
Status MayHaveLanded(const Status& status);

// Keeps the file MANIFEST: the whole state, then the edits since. It is written afresh, and renamed
// into place, at the first commit, when the edits outweigh the state, and after any failure. So a
// file whose write or sync failed is never relied on again. Any thread may call.
class Manifest {
 public:
  Manifest(Context& context, Edit state) : context_(context), state_(std::move(state)) {}

  // On success the edit survives power loss. On failure it is not part of the state, but may be in
  // the file until Confirm or a later commit succeeds.
  Status Commit(Edit edit) TAMIS_EXCLUDES(mutex_);

  // Makes sure that no crash and no damage brings back another state than the present one, so that
  // files outside it may be deleted. On a full disk it settles for no crash doing so: deleting may
  // be what makes room, and an open notices the missing files of an earlier state.
  Status Confirm() TAMIS_EXCLUDES(mutex_);

  // Confirms, and refuses all later calls.
  Status Close() TAMIS_EXCLUDES(mutex_);

 private:
  Status Append(RecordWriter writer, const Edit& edit) TAMIS_REQUIRES(mutex_);
  Status Vouch() TAMIS_REQUIRES(mutex_);
  Status VouchAsFarAsThereIsRoom() TAMIS_REQUIRES(mutex_);
  Status Rewrite(const Edit& state) TAMIS_REQUIRES(mutex_);

  Context& context_;
  Mutex mutex_;
  Edit state_ TAMIS_GUARDED_BY(mutex_);
  std::optional<RecordWriter> writer_ TAMIS_GUARDED_BY(mutex_);  // absent if it must be rewritten
  uint64_t records_ TAMIS_GUARDED_BY(mutex_) = 0;
  uint64_t rewrite_at_ TAMIS_GUARDED_BY(mutex_) = 0;
  bool marker_synced_ TAMIS_GUARDED_BY(mutex_) = true;
  bool in_doubt_ TAMIS_GUARDED_BY(mutex_) = true;  // a crash may leave another state than state_
  bool closed_ TAMIS_GUARDED_BY(mutex_) = false;
};

}  // namespace tamis::internal
