#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "tamis/file_system.h"
#include "tamis/options.h"
#include "util/descriptor_cache.h"
#include "util/epoch.h"
#include "util/error.h"
#include "util/memory/budget.h"
#include "util/memory/cache.h"

namespace tamis::internal {

// What all the tables of a database share. It outlives them.
struct TableContext {
  explicit TableContext(const Options& options)
      : TableContext(options, options.file_system != nullptr ? options.file_system
                                                             : FileSystem::Default()) {}
  TableContext(const Options& options, std::shared_ptr<FileSystem> files)
      : file_system(std::move(files)),
        logger(options.logger),
        budget(options.memory_budget),
        descriptors(file_system, options.max_open_files),
        cache(budget, epochs) {}
  TableContext(const TableContext&) = delete;
  TableContext& operator=(const TableContext&) = delete;
  // A retired table needs the cache in order to die.
  ~TableContext() { epochs.Drain(); }

  template <class... Parts>
  void Log(LogLevel level, const Parts&... parts) const {
    if (logger) logger(level, Concat(parts...));
  }

  const std::shared_ptr<FileSystem> file_system;
  const decltype(Options::logger) logger;
  MemoryBudget budget;
  DescriptorCache descriptors;
  Epochs epochs;
  Cache cache;
};

}  // namespace tamis::internal
