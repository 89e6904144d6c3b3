// Wires the parts of an open database together, and takes them apart again.
//
// Locks are taken in this order: Engine::close_mutex_, Context::file_work, the Writer's lock for
// large writes, the SpaceKeeper's, those that pause tasks, the commit lock, LogSet's lock for
// making a spare, Catalog's lock for changes, the Manifest's. Only those, and a sealed log's own,
// are held across I/O, and a read takes none of them. Every other lock is short, and inside these.
// Those that a read can take are ForkSafeMutexes.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <stop_token>
#include <string_view>
#include <vector>

#include "db/commit/writer.h"
#include "db/engine/context.h"
#include "db/engine/read_only.h"
#include "db/engine/recovery.h"
#include "db/engine/status_keeper.h"
#include "db/jobs/cleaner.h"
#include "db/jobs/compaction/compactor.h"
#include "db/jobs/flusher.h"
#include "db/jobs/space_keeper.h"
#include "db/log/log_set.h"
#include "db/store/manifest.h"
#include "db/tree/catalog.h"
#include "tamis/db.h"
#include "util/error.h"
#include "util/executor.h"
#include "util/fork.h"
#include "util/mutex.h"

namespace tamis::internal {

class Engine : public std::enable_shared_from_this<Engine> {
 public:
  // Db::Open, with the executor that is to serve this one open.
  static Result<Db> Open(const std::filesystem::path& path, const Options& options,
                         std::shared_ptr<Executor> executor);

  Engine(std::shared_ptr<Context> context, Recovered recovered);
  Engine(std::shared_ptr<Context> context, FrozenState frozen);

  Context& context() const { return *context_; }
  const std::shared_ptr<Context>& shared_context() const { return context_; }
  Catalog& catalog() { return catalog_; }
  Janitor& janitor() { return janitor_; }

  // `engine` may be null, for a snapshot that every read refuses.
  static Snapshot NewSnapshot(const Engine* engine);
  // The sequence that a read must keep to, if it has a snapshot.
  Result<std::optional<Sequence>> SequenceOf(const ReadOptions& options) const {
    if (options.snapshot == nullptr) return std::optional<Sequence>();
    return SequenceOf(*options.snapshot);
  }

  // The calls after this one give its error.
  Status CheckWritable() const { return writable_ ? context_->folder.status() : ReadOnlyError(); }
  Status Write(const Batch& batch, bool sync) {
    TAMIS_RETURN_IF_ERROR(CheckWritable());
    return upkeep_->space.Write(batch, sync);
  }
  // The time from which the TTLs of a write count.
  Result<uint64_t> StartTtl();
  // As Catalog::OpenFamily. In a child of fork() it succeeds if there is nothing to change.
  Result<std::shared_ptr<FamilyState>> OpenFamily(std::string_view name,
                                                  const std::optional<FamilyOptions>& options);
  Status DropFamily(FamilyState& family);
  Status Flush(FamilyState& family);
  Status Compact(FamilyState& family, const KeyRange& range, const ProgressCallback& progress,
                 const std::stop_token& stop);
  // Makes `files`, which the janitor has, the family's newest run. The caller shares file_work.
  Status CommitLoad(FamilyState& family, const std::vector<FileRef>& files);

  Status Checkpoint(const std::filesystem::path& path, const ProgressCallback& progress,
                    const std::stop_token& stop);
  Status WaitForIdle();
  Status Health();
  Status Close() TAMIS_EXCLUDES(close_mutex_);

 private:
  // The parts that a read-only database lacks.
  struct Upkeep {
    Upkeep(Engine& engine, OpenedLogs opened, std::unique_ptr<Reserve> reserve);

    LogSet logs;
    Writer writer;
    Flusher flusher;
    Compactor compactor;
    SpaceKeeper space;
    StatusKeeper status_keeper;
  };

  Result<std::optional<Sequence>> SequenceOf(const Snapshot& snapshot) const;
  void Adopt(const MemstoreMap& memstores);
  Status StoreTimeIfNeeded();
  void WatchPaging();
  void BecomeInherited();
  Status CloseInherited();
  Status FinishWrites();
  [[gnu::cold]] Status ReadOnlyError() const;

  const std::shared_ptr<Context> context_;  // iterators and snapshots share it
  Mutex close_mutex_;
  bool closed_ TAMIS_GUARDED_BY(close_mutex_) = false;
  Status close_status_ TAMIS_GUARDED_BY(close_mutex_);
  bool writable_ = false;  // It was opened for writing, and by this process.
  // In a read-only database these two are never called.
  const std::unique_ptr<Manifest> manifest_;
  Janitor janitor_;
  Catalog catalog_;
  std::optional<Upkeep> upkeep_;

  // Set in a child of fork(). The parts there may be in the middle of any change, so the engine
  // keeps itself from ever being destroyed.
  std::shared_ptr<Engine> keep_alive_;
  std::vector<std::shared_ptr<std::shared_mutex>> parents_locks_;
  std::optional<ForkHook> fork_hook_;
};

}  // namespace tamis::internal
