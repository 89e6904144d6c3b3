#include "db/tree/table_records.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "util/error.h"

namespace tamis::internal {
namespace {

Result<FileRef> OpenTable(const TableFiles& tables, const Edit& state, uint64_t number) {
  const TableRecord& record = state.tables.at(number);
  const std::filesystem::path path = tables.store().PathOf({FileType::kTable, number});
  const Result<std::shared_ptr<Table>> table = tables.Open(number, record.size);
  if (!table.ok()) return MissingIsCorruption(table.status());
  (*table)->SetLoadSequence(record.load_sequence);
  if ((*table)->file_id() != record.file_id || record.floor >= (*table)->end_key() ||
      (*table)->newest_sequence() > state.durable) {
    return Corruption(path, 0, "this is not the table that the manifest lists");
  }
  return FileRef{number, *table, record.floor};
}

}  // namespace

TableRecord RecordOf(uint32_t family, uint64_t run, const FileRef& file) {
  constexpr size_t kLongestBound = 64;
  std::string end = file.table->end_key();
  if (end.size() > kLongestBound)
    end = KeyRange::Prefix(std::string_view(end).substr(0, kLongestBound)).end_key().value_or("");
  return {family,
          run,
          file.table->size(),
          file.table->file_id(),
          file.floor,
          file.table->load_sequence(),
          file.table->begin_key().substr(0, kLongestBound),
          std::move(end)};
}

void AddToEdit(uint32_t family, const TreeChange& change, Edit& edit) {
  for (const auto& [run, file] : change.placed)
    edit.tables[file.number] = RecordOf(family, run, file);
  for (const FileRef& file : change.removed) edit.removed_files.insert(file.number);
}

Result<RunsByFamily> OpenTables(const TableFiles& tables, const Edit& state) {
  std::map<uint32_t, TreeChange> trees;
  for (const auto& [number, record] : state.tables) {
    TAMIS_ASSIGN_OR_RETURN(FileRef file, OpenTable(tables, state, number));
    trees[record.family].placed.push_back({record.run, std::move(file)});
  }
  const auto overlap = [](const FileRef& a, const FileRef& b) { return a.limit() > b.smallest(); };
  RunsByFamily runs;
  for (const auto& [family, tree] : trees) {
    runs[family] = ApplyChange({}, tree);
    for (const auto& run : runs[family]) {
      if (std::ranges::adjacent_find(run->files(), overlap) != run->files().end())
        return Corruption(tables.store().ManifestPath(), 0, "the tables of a run overlap");
    }
  }
  return runs;
}

}  // namespace tamis::internal
