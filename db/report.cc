#include "db/report.h"

#include <memory>

namespace tamis::internal {

std::vector<FileInfo> DescribeFiles(const View& view) {
  std::vector<FileInfo> files;
  for (size_t run = 0; run < view.runs.size(); ++run) {
    for (const FileRef& file : view.runs[run]->files()) {
      const Table& table = *file.table;
      FileInfo& info = files.emplace_back();
      info.name = table.path().filename();
      info.run = static_cast<uint32_t>(run);
      info.bytes = table.size();
      info.rows = table.properties().rows;
      info.keys = table.properties().keys;
      info.deletes = table.properties().deletes;
      for (size_t chunk = 0; chunk < table.chunk_count(); ++chunk) {
        info.blocks += table.layout(chunk).blocks;
        info.filter_chunks += table.layout(chunk).filter_size > 0 ? 1U : 0U;
      }
      info.filter_bytes = table.filter_bytes();
      info.smallest_key = file.smallest();
      info.largest_key = file.largest();
    }
  }
  return files;
}

Statistics StatisticsOf(FamilyState& family) {
  Statistics statistics = Sum(family.counters());
  const std::shared_ptr<const View> view = family.PinView();
  if (view == nullptr) return statistics;
  for (const auto& memstore : view->memstores)
    statistics[Metric::kMemstoreBytes] += memstore->bytes();
  statistics[Metric::kRuns] = view->runs.size();
  for (const auto& run : view->runs) {
    statistics[Metric::kFiles] += run->files().size();
    for (const FileRef& file : run->files()) {
      statistics[Metric::kFileBytes] += file.table->size();
      statistics[Metric::kFileRows] += file.table->properties().rows;
      statistics[Metric::kFilterBytes] += file.table->filter_bytes();
    }
  }
  return statistics;
}

Statistics StatisticsOf(const Context& context, const Catalog& catalog) {
  Statistics statistics = Sum(context.counters);
  statistics += catalog.DroppedCounts();
  const auto families = catalog.families();
  for (const std::shared_ptr<FamilyState>& family : *families) statistics += StatisticsOf(*family);
  statistics[Metric::kMemoryBytes] = context.budget.total();
  statistics[Metric::kResidentFilterBytes] = context.budget.used(MemoryUse::kFilters);
  statistics[Metric::kCachedPageBytes] = context.budget.used(MemoryUse::kPages);
  return statistics;
}

}  // namespace tamis::internal
