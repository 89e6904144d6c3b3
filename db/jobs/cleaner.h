#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "db/store/file_store.h"
#include "db/store/manifest.h"
#include "db/store/obsolete_files.h"
#include "util/epoch.h"
#include "util/task.h"

namespace tamis::internal {

// Deletes obsolete files once no reader holds them, in this process or another. What it misses, the
// next open finds. Any thread may call.
class Cleaner {
 public:
  // `cleanup` is the task that calls Sweep.
  Cleaner(FileStore& store, Manifest& manifest, ObsoleteFiles& obsolete, Epochs& epochs,
          Task& cleanup)
      : store_(store),
        manifest_(manifest),
        obsolete_(obsolete),
        epochs_(epochs),
        cleanup_(cleanup) {}

  // A close passes `even_if_held`, and then waits for no reader in this process.
  Status Sweep(bool even_if_held = false);
  // Returns how many files it has deleted.
  uint64_t removals() const { return removals_.load(); }

 private:
  Status Remove(std::vector<ObsoleteFiles::Entry>& files);

  FileStore& store_;
  Manifest& manifest_;
  ObsoleteFiles& obsolete_;
  Epochs& epochs_;
  Task& cleanup_;
  std::atomic<uint64_t> removals_ = 0;
};

}  // namespace tamis::internal
