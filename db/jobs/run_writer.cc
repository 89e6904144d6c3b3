#include "db/jobs/run_writer.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>

#include "db/jobs/cleaner.h"
#include "db/read/size_estimate.h"
#include "db/tree/catalog.h"
#include "db/tree/visibility.h"
#include "table/table_writer.h"
#include "util/error.h"
#include "util/keys.h"

namespace tamis::internal {
namespace {

// A merge steps back only where one of its inputs does, so the row names the damaged one.
constexpr std::string_view kOutOfOrder = "a row is out of order";

class Output {
 public:
  Output(Context& context, const OutputSpec& spec)
      : context_(context),
        spec_(spec),
        snapshots_(context.snapshots.Sequences()),
        range_deletes_(spec.range_deletes, snapshots_) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output() {
    writer_.reset();
    for (const FileRef& file : files_)
      RemoveUnlistedFile(context_, context_.PathOf(spec_.type, file.number));
  }

  Result<std::vector<FileRef>> Write(Merger& rows) {
    constexpr uint64_t kRowsForEachReport = 16384;
    VersionFilter filter(snapshots_, range_deletes_, spec_.now, spec_.bottom);
    const auto may_lie_beneath = [this](std::string_view key) {
      return spec_.older.MayHold(key) != nullptr;
    };
    uint64_t read = 0;
    for (; rows.row() != nullptr; rows.Advance()) {
      // Relaxed: it only has to be seen soon.
      if (context_.closing.load(std::memory_order_relaxed) && spec_.stops_at_close) return Closed();
      Row row = *rows.row();
      row.older = rows.repeated();
      // All versions of a key stay in one file, so that it can move to an older run alone.
      if (!row.older && writer_ != nullptr && writer_->size() >= spec_.family.options.file_size) {
        TAMIS_RETURN_IF_ERROR(EndFile(row.key));
        if (row.key < files_.back().limit()) return rows.DamagedRow(kOutOfOrder);
        if (files_.size() == spec_.most_files) break;
      }
      if (++read % kRowsForEachReport == 0) TAMIS_RETURN_IF_ERROR(Report(kRowsForEachReport));
      if (!filter.Keep(row, may_lie_beneath)) continue;
      if (!IsAsListed(row)) [[unlikely]]
        return rows.DamagedRow("a row does not agree with the table's metadata");
      if (writer_ == nullptr) TAMIS_RETURN_IF_ERROR(StartFile());
      if (Status added = writer_->Add(row, filter.range_deleted()); !added.ok()) [[unlikely]]
        return added.code() == StatusCode::kCorruption ? rows.DamagedRow(kOutOfOrder) : added;
      if (!spec_.bottom && !row.older) EstimateHidden(row);
    }
    TAMIS_RETURN_IF_ERROR(rows.status());
    if (rows.row() == nullptr) TAMIS_RETURN_IF_ERROR(EndFile(std::nullopt));
    TAMIS_RETURN_IF_ERROR(Report(read % kRowsForEachReport));
    if (!files_.empty() && spec_.type == FileType::kTable)
      TAMIS_RETURN_IF_ERROR(context_.file_system->SyncDirectory(context_.directory));
    return std::exchange(files_, {});
  }

 private:
  Status Report(uint64_t rows) const {
    if (spec_.on_rows) spec_.on_rows(rows);
    return context_.forks > 0 ? context_.folder.ForkError() : Status();
  }

  // Rows only rise within a file, so only its first can be too low.
  bool IsAsListed(const Row& row) const {
    const std::optional<std::string>& end = spec_.keys.end_key();
    return row.sequence <= spec_.newest_sequence && (!end || CompareKeys(row.key, *end) < 0) &&
           (writer_ != nullptr || row.key >= spec_.keys.begin_key());
  }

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
    TableOrigin origin{spec_.family_id, spec_.family.name, static_cast<uint64_t>(now.count()),
                       context_.last_sequence};
    TAMIS_ASSIGN_OR_RETURN(
        writer_,
        TableWriter::Create(context_, context_.PathOf(spec_.type, number), spec_.family.options,
                            spec_.filter, context_.executor->Random(), std::move(origin),
                            /*durable=*/spec_.type == FileType::kTable));
    return {};
  }

  // The file also takes the range deletes from the end of the last one up to `end`.
  Status EndFile(std::optional<std::string_view> end) {
    std::vector<RangeDelete> parts = range_deletes_.Within(begin_, end);
    std::erase_if(parts, [this](const RangeDelete& part) {
      return StripeOf(part.sequence, snapshots_) == 0 && !spec_.older.Overlap(part.begin, part.end);
    });
    if (!parts.empty()) {
      if (writer_ == nullptr) TAMIS_RETURN_IF_ERROR(StartFile());
      writer_->AddRangeDeletes(RangeDeletes(parts, snapshots_));
      writer_->AddHiddenBytes(BytesUnder(Flatten(std::move(parts)), spec_.older.runs()));
    }
    if (writer_ == nullptr) return {};
    if (spec_.lineage) writer_->SetLineage(spec_.lineage(end));
    TAMIS_ASSIGN_OR_RETURN(files_.back().table, writer_->Finish());
    writer_.reset();
    begin_ = end.value_or("");
    return {};
  }

  Context& context_;
  const OutputSpec& spec_;
  const std::vector<Sequence> snapshots_;
  const RangeDeletes range_deletes_;
  std::string begin_;  // of the keys that the next file speaks for
  std::unique_ptr<TableWriter> writer_;
  uint64_t unsampled_ = 0;
  std::vector<FileRef> files_;  // removed unless they are handed over
};

}  // namespace

Result<std::vector<FileRef>> WriteTables(Context& context, const OutputSpec& spec, Merger& rows) {
  return Output(context, spec).Write(rows);
}

Result<std::vector<FileRef>> WriteMemstores(Context& context, uint32_t family_id,
                                            FamilyRecord family,
                                            std::span<const Memstore* const> memstores,
                                            Sequence visible, const Runs& runs, bool may_read) {
  Merger rows(/*all_versions=*/true);
  std::string limit;
  uint64_t keys = 0;
  std::vector<RangeDelete> range_deletes;
  for (const Memstore* memstore : memstores) {
    rows.Add(memstore->NewCursor(visible));
    limit = std::max(limit, memstore->KeyLimit());
    keys += memstore->keys();
    std::ranges::copy(memstore->range_deletes().UpTo(visible), std::back_inserter(range_deletes));
  }
  rows.Seek({});
  std::vector<RunFilter> others;
  for (const auto& run : runs) {
    if (rows.row() != nullptr && !run->Overlapping(rows.row()->key, limit).empty())
      others.push_back(FilterOf(*run));
  }
  const FilterPlan filter = PlanFilter(family.options, keys, others, /*from_flush=*/true);
  // A row without its sequence would pass for older than a range delete that is kept.
  const bool bottom = others.empty() && range_deletes.empty();
  return WriteTables(context,
                     {.family_id = family_id,
                      .family = std::move(family),
                      .filter = filter,
                      .older = OlderRuns(runs, UINT64_MAX),
                      .bottom = bottom,
                      .expected_rows = may_read ? keys : 0,
                      .range_deletes = std::move(range_deletes),
                      .now = context.time.Now(),
                      .stops_at_close = false},
                     rows);
}

Result<std::vector<FileRef>> AddAsNewRun(Context& context, const Memstore& memstore,
                                         Sequence visible, uint32_t family_id, Edit& state,
                                         Runs& runs) {
  TAMIS_ASSIGN_OR_RETURN(std::vector<FileRef> files,
                         WriteMemstores(context, family_id, state.families.at(family_id),
                                        std::array{&memstore}, visible, runs, /*may_read=*/false));
  const TreeChange change = TreeChange::NewRun(files);
  for (const auto& [run, file] : change.placed)
    state.tables[file.number] = RecordOf(family_id, run, file);
  runs = ApplyChange(runs, change);
  return files;
}

RunFilter FilterOf(const Run& run) {
  RunFilter filter{run.keys(), TotalOf(run.files(), &TableProperties::filter_entries)};
  for (const FileRef& file : run.files()) filter.filter_bytes += file.table->filter_bytes();
  return filter;
}

}  // namespace tamis::internal
