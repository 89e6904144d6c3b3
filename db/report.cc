#include "db/report.h"

#include <algorithm>
#include <memory>

namespace tamis::internal {

namespace {

// Of a flush and a merge at once.
constexpr uint64_t kBufferBytes = uint64_t{4} << 20;

}  // namespace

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
        info.ribbon_chunks += table.layout(chunk).filter.kind == ChunkKind::kRibbon ? 1U : 0U;
      }
      info.filter_bytes = table.filter_bytes();
      info.range_deletes = table.properties().range_deletes;
      info.range = KeyRange::Between(file.smallest(), file.limit());
      if (info.rows == 0 || table.properties().largest_key < file.smallest()) continue;
      info.smallest_key =
          std::max<std::string_view>(file.smallest(), table.properties().smallest_key);
      info.largest_key = table.properties().largest_key;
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
      const FilterTally& tally = file.table->tally();
      statistics.files().push_back({family.name(), file.table->path().filename(),
                                    file.table->properties().false_positive_rate,
                                    tally.rejections(), tally.false_positives()});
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
  statistics[Metric::kFilterChunksEvicted] = context.cache.filter_evictions();

  // A merge holds the filters of its output and of the inputs that it has half passed. Memstores
  // take up to three times their size, or three quarters of the budget.
  const uint64_t resident = statistics[Metric::kFilterBytes] / 4 * 5 +
                            context.budget.used(MemoryUse::kMetadata) + kBufferBytes;
  uint64_t memstores = 0;
  for (const std::shared_ptr<FamilyState>& family : *families)
    memstores += 3 * family->options().memstore_size;
  const uint64_t needed = resident + std::min(memstores, 3 * resident);
  statistics[Metric::kBudgetForFilters] = needed + needed / 16;
  return statistics;
}

Status PagingNotice::operator()() {
  const Statistics statistics = StatisticsOf(context_, catalog_);
  const uint64_t needed = statistics[Metric::kBudgetForFilters];
  if (needed < last_told_ + last_told_ / 4) return {};
  last_told_ = needed;
  context_.Log(LogLevel::kWarning, "filter chunks are being paged, which slows reads: they have ",
               statistics[Metric::kFilterBytes], " bytes, and a memory_budget of ", needed,
               " would keep them resident; it is ", context_.budget.limit());
  return {};
}

}  // namespace tamis::internal
