#include "db/compaction/table_output.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>

#include "db/compaction/version_filter.h"
#include "db/version/janitor.h"
#include "table/table_writer.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

class Output {
 public:
  Output(Context& context, const OutputSpec& spec) : context_(context), spec_(spec) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output() {
    writer_.reset();
    for (const FileRef& file : files_)
      RemoveUnlistedFile(context_, context_.PathOf(FileType::kTable, file.number));
  }

  Result<std::vector<FileRef>> Write(Merger& rows) {
    VersionFilter filter(context_.snapshots.Sequences(), spec_.bottom);
    const auto may_lie_beneath = [this](std::string_view key) {
      return spec_.older.MayHold(key) != nullptr;
    };
    for (; rows.row() != nullptr; rows.Advance()) {
      // Relaxed: it only has to be seen soon.
      if (context_.closing.load(std::memory_order_relaxed)) return Closed();
      Row row = *rows.row();
      row.older = rows.repeated();
      // All versions of a key stay in one file, so that it can move to an older run alone.
      if (!row.older && writer_ != nullptr && writer_->size() >= spec_.family.options.file_size) {
        TAMIS_RETURN_IF_ERROR(EndFile());
        if (row.key <= files_.back().largest()) return OutOfOrder(files_.back().table->path());
        if (files_.size() == spec_.most_files) break;
      }
      if (!filter.Keep(row, may_lie_beneath)) continue;
      if (writer_ == nullptr) TAMIS_RETURN_IF_ERROR(StartFile());
      TAMIS_RETURN_IF_ERROR(writer_->Add(row));
      if (!spec_.bottom && !row.older) EstimateHidden(row);
    }
    TAMIS_RETURN_IF_ERROR(rows.status());
    if (writer_ != nullptr) TAMIS_RETURN_IF_ERROR(EndFile());
    if (!files_.empty())
      TAMIS_RETURN_IF_ERROR(context_.file_system->SyncDirectory(context_.directory));
    return std::exchange(files_, {});
  }

 private:
  // The filters tell whether a key supersedes one beneath, at no cost in data reads. That is how an
  // overwrite is told from a new key, and so garbage from growth. A few keys stand for all.
  void EstimateHidden(const Row& row) {
    constexpr uint64_t kSamples = 128;
    const Table* beneath = nullptr;
    if (spec_.expected_rows == 0) {
      beneath = row.kind == RowKind::kDelete ? spec_.older.MayHold(row.key) : nullptr;
    } else if (++unsampled_ > spec_.expected_rows / kSamples) {
      Counters reads;
      beneath = spec_.older.MayHold(row.key, &reads);
    } else {
      return;
    }
    const uint64_t weight = std::max<uint64_t>(std::exchange(unsampled_, 0), 1);
    if (beneath != nullptr)
      writer_->AddHiddenBytes(weight * beneath->size() / beneath->properties().rows);
  }

  Status StartFile() {
    const uint64_t number = context_.next_file_number++;
    files_.emplace_back().number = number;
    const auto now = std::chrono::duration_cast<std::chrono::milliseconds>(
        context_.clock->Now().time_since_epoch());
    TableOrigin origin{spec_.family_id, spec_.family.name, static_cast<uint64_t>(now.count())};
    TAMIS_ASSIGN_OR_RETURN(writer_,
                           TableWriter::Create(context_, context_.PathOf(FileType::kTable, number),
                                               spec_.family.options, spec_.filter,
                                               context_.executor->Random(), std::move(origin)));
    return {};
  }

  Status EndFile() {
    TAMIS_ASSIGN_OR_RETURN(files_.back().table, writer_->Finish());
    writer_.reset();
    return {};
  }

  Context& context_;
  const OutputSpec& spec_;
  std::unique_ptr<TableWriter> writer_;
  uint64_t unsampled_ = 0;
  std::vector<FileRef> files_;  // removed unless they are handed over
};

}  // namespace

Result<std::vector<FileRef>> WriteTables(Context& context, const OutputSpec& spec, Merger& rows) {
  return Output(context, spec).Write(rows);
}

Result<std::vector<FileRef>> WriteMemstore(Context& context, uint32_t family_id,
                                           FamilyRecord family, const Memstore& memstore,
                                           const Runs& runs, bool may_read) {
  std::unique_ptr<Cursor> cursor = memstore.NewCursor(kAllVersions);
  const std::string_view largest = cursor->SeekBefore(std::nullopt)->key;
  Merger rows(/*all_versions=*/true);
  rows.Add(std::move(cursor));
  rows.Seek({});
  std::vector<RunFilter> others;
  for (const auto& run : runs) {
    if (!run->Overlapping(rows.row()->key, largest).empty()) others.push_back(FilterOf(*run));
  }
  const FilterPlan filter =
      PlanFilter(family.options, memstore.keys(), others, /*from_flush=*/true);
  return WriteTables(context,
                     {family_id, std::move(family), filter, OlderRuns(runs, UINT64_MAX),
                      others.empty(), may_read ? memstore.keys() : 0},
                     rows);
}

RunFilter FilterOf(const Run& run) {
  RunFilter filter{run.keys(), TotalOf(run.files(), &TableProperties::filter_entries)};
  for (const FileRef& file : run.files()) filter.filter_bytes += file.table->filter_bytes();
  return filter;
}

}  // namespace tamis::internal
