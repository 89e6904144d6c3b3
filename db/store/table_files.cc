#include "db/store/table_files.h"

#include <utility>

#include "util/error.h"

namespace tamis::internal {

Result<std::shared_ptr<Table>> TableFiles::Open(uint64_t number, uint64_t size) const {
  const NumberedFile name{FileType::kTable, number};
  TAMIS_ASSIGN_OR_RETURN(const auto file, store_.Open(name));
  TAMIS_ASSIGN_OR_RETURN(TableMetadata metadata, ReadMetadata(*file, store_.PathOf(name), size));
  return Open(number, size, std::move(metadata));
}

std::shared_ptr<Table> TableFiles::Open(uint64_t number, uint64_t size,
                                        TableMetadata metadata) const {
  return std::make_shared<Table>(memory_, logger_, store_.OpenLazily({FileType::kTable, number}),
                                 size, std::move(metadata));
}

Result<std::unique_ptr<TableWriter>> TableFiles::Create(NumberedFile file,
                                                        const FamilyOptions& options,
                                                        const FilterPlan& filter,
                                                        TableOrigin origin) const {
  TAMIS_ASSIGN_OR_RETURN(auto writable, store_.Create(file));
  NewTableFile table{std::move(writable), store_.OpenLazily(file), store_.NewSeed(),
                     /*durable=*/file.type == FileType::kTable};
  return std::make_unique<TableWriter>(memory_, logger_, std::move(table), options, filter,
                                       std::move(origin));
}

}  // namespace tamis::internal
