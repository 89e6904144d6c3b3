#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "db/engine/context.h"
#include "db/store/manifest.h"
#include "db/tree/view.h"
#include "util/mutex.h"

namespace tamis::internal {

// Deletes the files that the manifest's state does not list, once no reader holds them, here or in
// another process. What it misses, the next open finds. Any thread may call.
class Janitor {
 public:
  Janitor(Context& context, Manifest& manifest) : context_(context), manifest_(manifest) {}

  void Discard(NumberedFile file) {
    Add({file.number, context_.PathOf(file.type, file.number), {}});
  }
  void DiscardTable(const FileRef& file) { Add({file.number, file.table->path(), file.table}); }
  // Takes back tables that were discarded, and have been held since.
  void Spare(std::span<const FileRef> files) TAMIS_EXCLUDES(mutex_);

  // The body of Context::cleanup. With `even_if_held`, for a closed database, it waits for no
  // reader of its own.
  Status Sweep(bool even_if_held = false) TAMIS_EXCLUDES(mutex_);
  // How many files it has deleted.
  uint64_t removals() const { return removals_.load(); }

 private:
  struct Obsolete {
    uint64_t number;
    std::filesystem::path path;
    std::weak_ptr<const Table> table;
  };
  void Add(Obsolete file) TAMIS_EXCLUDES(mutex_);

  Context& context_;
  Manifest& manifest_;
  std::atomic<uint64_t> removals_ = 0;
  Mutex mutex_;
  std::vector<Obsolete> files_ TAMIS_GUARDED_BY(mutex_);
};

// For a file that nothing lists. A failure is only logged, since the next open tries again.
void RemoveUnlistedFile(const Context& context, const std::filesystem::path& path);

}  // namespace tamis::internal
