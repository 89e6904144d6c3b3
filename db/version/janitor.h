#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "db/context.h"
#include "db/version/manifest.h"
#include "db/version/view.h"
#include "util/mutex.h"

namespace tamis::internal {

// Deletes the files that the manifest's state no longer lists, once no reader holds them. What it
// misses, the next open finds. Any thread may call.
class Janitor {
 public:
  Janitor(Context& context, Manifest& manifest) : context_(context), manifest_(manifest) {}

  void DiscardLog(uint64_t number) { Discard({context_.PathOf(FileType::kLog, number), {}}); }
  void DiscardTable(const FileRef& file) { Discard({file.table->path(), file.table}); }

  // The body of Context::cleanup. With `even_if_held`, for a closed database, it waits for no
  // reader.
  Status Sweep(bool even_if_held = false) TAMIS_EXCLUDES(mutex_);

 private:
  struct Obsolete {
    std::filesystem::path path;
    std::weak_ptr<const Table> table;
  };
  void Discard(Obsolete file) TAMIS_EXCLUDES(mutex_);

  Context& context_;
  Manifest& manifest_;
  Mutex mutex_;
  std::vector<Obsolete> files_ TAMIS_GUARDED_BY(mutex_);
};

// For a file that nothing lists. A failure is only logged, since the next open tries again.
void RemoveUnlistedFile(const Context& context, const std::filesystem::path& path);

}  // namespace tamis::internal
