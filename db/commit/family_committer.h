#pragma once

#include <vector>

#include "db/log/log_set.h"
#include "db/store/file_store.h"
#include "db/tree/catalog.h"
#include "db/tree/commit_lock.h"
#include "db/tree/installer.h"
#include "db/tree/timeline.h"
#include "util/executor.h"

namespace tamis::internal {

// Commits the two changes that are made in the manifest, yet take a place among the logged writes:
// the drop of a family, and a bulk load. Each holds the commit lock, and syncs the log first so
// that it cannot outlast an earlier write. Any thread may call.
class FamilyCommitter {
 public:
  FamilyCommitter(FileStore& store, const Catalog& catalog, Installer& installer, LogSet& logs,
                  Timeline& timeline, CommitLock& commit_lock, const Executor& executor)
      : store_(store),
        catalog_(catalog),
        installer_(installer),
        logs_(logs),
        timeline_(timeline),
        commit_lock_(commit_lock),
        executor_(executor) {}

  // It fails if a sync of the log has failed, and the log has not been replaced yet.
  Status Drop(FamilyState& family) TAMIS_EXCLUDES(kCommitter);
  // Gives a bulk load the next sequence, and makes its files the newest run. Returns false, with
  // nothing done, unless the family's memstores are empty.
  Result<bool> Load(FamilyState& family, const std::vector<FileRef>& files)
      TAMIS_EXCLUDES(kCommitter);

 private:
  FileStore& store_;
  const Catalog& catalog_;
  Installer& installer_;
  LogSet& logs_;
  Timeline& timeline_;
  CommitLock& commit_lock_;
  const Executor& executor_;
};

}  // namespace tamis::internal
