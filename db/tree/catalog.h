#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "db/engine/context.h"
#include "db/jobs/cleaner.h"
#include "db/store/edit.h"
#include "db/store/manifest.h"
#include "db/tree/family_state.h"
#include "db/tree/view.h"
#include "util/fork.h"
#include "util/mutex.h"

namespace tamis::internal {

// The whole database at one sequence. Its runs hold nothing later, but its memstores may.
struct Moment {
  Sequence sequence;
  uint32_t next_family_id;
  std::vector<std::pair<std::shared_ptr<FamilyState>, std::shared_ptr<const View>>> families;
};

struct FamilyUpdate {
  FamilyState& family;
  TreeChange change = {};
  std::vector<FileRef> written = {};  // new tables, which are discarded if the commit fails
  size_t flushed = 0;  // so many of the oldest memstores leave the view in the same step
};

// The families and their files. A change goes to the manifest first, and only then to the views.
// Any thread may call.
class Catalog {
 public:
  using Families = std::vector<std::shared_ptr<FamilyState>>;

  // `runs` is by family id.
  Catalog(Context& context, Manifest& manifest, Janitor& janitor, const Edit& state,
          std::map<uint32_t, Runs> runs);

  // In order of id, so the default family is first. It never waits for I/O.
  std::shared_ptr<const Families> families() const TAMIS_EXCLUDES(list_mutex_);
  // Null if missing.
  std::shared_ptr<FamilyState> Find(std::string_view name) const;

  // Creates the family if it is missing, and stores `options` if they are given.
  Result<std::shared_ptr<FamilyState>> OpenFamily(std::string_view name,
                                                  const std::optional<FamilyOptions>& options)
      TAMIS_EXCLUDES(change_mutex_);

  // Commits `updates` and `edit` as one. The families are distinct.
  Status Commit(std::span<const FamilyUpdate> updates, Edit edit = {})
      TAMIS_EXCLUDES(change_mutex_);
  Status Commit(FamilyState& family, const TreeChange& change, const std::vector<FileRef>& written,
                Edit edit = {}) TAMIS_EXCLUDES(change_mutex_) {
    const FamilyUpdate update{family, change, written};
    return Commit({&update, 1}, std::move(edit));
  }

  // These are for the holder of the commit lock. A drop follows a sync of the log, and is one
  // commit with `edit`.
  Status Drop(FamilyState& family, Edit edit) TAMIS_EXCLUDES(change_mutex_);
  void DetachAll() TAMIS_EXCLUDES(change_mutex_);
  // Before that.
  Moment Capture() TAMIS_EXCLUDES(change_mutex_);

  // For a read-only database in a child of fork(), where a thread that is gone may hold the lock.
  void ResetLockAfterFork() { std::construct_at(&change_mutex_); }

  // The counts of the families that were dropped.
  Statistics DroppedCounts() const TAMIS_EXCLUDES(list_mutex_);

 private:
  void SetFamilies(Families families) TAMIS_REQUIRES(change_mutex_) TAMIS_EXCLUDES(list_mutex_);

  Context& context_;
  Manifest& manifest_;
  Janitor& janitor_;

  Mutex change_mutex_;  // held across the manifest's I/O
  uint32_t next_family_id_ TAMIS_GUARDED_BY(change_mutex_);
  bool closed_ TAMIS_GUARDED_BY(change_mutex_) = false;

  mutable ForkSafeMutex list_mutex_;
  std::shared_ptr<const Families> families_ TAMIS_GUARDED_BY(list_mutex_);
  Statistics dropped_counts_ TAMIS_GUARDED_BY(list_mutex_);
};

// What the manifest keeps of a table.
TableRecord RecordOf(uint32_t family, uint64_t run, const FileRef& file);

}  // namespace tamis::internal
