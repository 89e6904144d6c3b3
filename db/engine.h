// Wires the parts of an open database together, and takes them apart again.
//
// Locks are taken in this order: Engine::close_mutex_ or the Writer's lock for large writes, the
// commit lock, LogSet's lock for
// making a spare, Catalog's lock for changes, the Manifest's. Only those, and a sealed log's own,
// are held across I/O, and a read takes none of them. Every other lock is short, and inside these.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "db/compaction/compactor.h"
#include "db/compaction/flusher.h"
#include "db/context.h"
#include "db/log/log_set.h"
#include "db/recovery.h"
#include "db/version/catalog.h"
#include "db/version/janitor.h"
#include "db/version/manifest.h"
#include "db/write/writer.h"
#include "tamis/db.h"
#include "util/executor.h"
#include "util/mutex.h"

namespace tamis::internal {

class Engine {
 public:
  // Db::Open, with the executor that is to serve this one open.
  static Result<Db> Open(const std::filesystem::path& path, const Options& options,
                         std::shared_ptr<Executor> executor);
  Engine(std::shared_ptr<Context> context, Recovered recovered);

  Context& context() const { return *context_; }
  const std::shared_ptr<Context>& shared_context() const { return context_; }
  Catalog& catalog() { return catalog_; }
  Writer& writer() { return writer_; }

  // `engine` may be null, for a snapshot that every read refuses.
  static Snapshot NewSnapshot(const Engine* engine);
  // The sequence that a read must keep to, if it has a snapshot.
  Result<std::optional<Sequence>> SequenceOf(const ReadOptions& options) const {
    if (options.snapshot == nullptr) return std::optional<Sequence>();
    return SequenceOf(*options.snapshot);
  }

  Status Flush(FamilyState& family) { return flusher_.Flush(family); }
  Status Compact(FamilyState& family, const KeyRange& range);
  Status WaitForIdle();
  Status Close() TAMIS_EXCLUDES(close_mutex_);

 private:
  Result<std::optional<Sequence>> SequenceOf(const Snapshot& snapshot) const;

  const std::shared_ptr<Context> context_;  // iterators and snapshots share it
  const std::unique_ptr<Manifest> manifest_;
  Janitor janitor_;
  Catalog catalog_;
  LogSet logs_;
  Writer writer_;
  Flusher flusher_;
  Compactor compactor_;

  Mutex close_mutex_;
  std::unique_ptr<FileLock> lock_ TAMIS_GUARDED_BY(close_mutex_);  // null once closed
  Status close_status_ TAMIS_GUARDED_BY(close_mutex_);
};

}  // namespace tamis::internal
