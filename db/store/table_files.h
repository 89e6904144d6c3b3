#pragma once

#include <cstdint>
#include <memory>

#include "db/store/file_store.h"
#include "table/table.h"
#include "table/table_writer.h"
#include "util/logger.h"
#include "util/memory/memory.h"

namespace tamis::internal {

// Opens and creates the tables of a store. Its arguments must outlive those tables. Any thread may
// call.
class TableFiles {
 public:
  TableFiles(FileStore& store, Memory& memory, const Logger& logger)
      : store_(store), memory_(memory), logger_(logger) {}

  FileStore& store() const { return store_; }
  Memory& memory() const { return memory_; }

  // Reads the metadata of a table that has `size` bytes, and leaves its file closed.
  Result<std::shared_ptr<Table>> Open(uint64_t number, uint64_t size) const;
  // Does the same for a table whose metadata the caller has read.
  std::shared_ptr<Table> Open(uint64_t number, uint64_t size, TableMetadata metadata) const;
  Result<std::unique_ptr<TableWriter>> Create(NumberedFile file, const FamilyOptions& options,
                                              const FilterPlan& filter, TableOrigin origin) const;

 private:
  FileStore& store_;
  Memory& memory_;
  const Logger& logger_;
};

}  // namespace tamis::internal
