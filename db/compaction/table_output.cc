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
    for (; rows.row() != nullptr; rows.Advance()) {
      // Relaxed: it only has to be seen soon.
      if (context_.closing.load(std::memory_order_relaxed)) return Closed();
      Row row = *rows.row();
      row.older = rows.repeated();
      // All versions of a key stay in one file, so that it can move to an older run alone.
      if (!row.older && writer_ != nullptr && writer_->size() >= spec_.family.options.file_size) {
        TAMIS_RETURN_IF_ERROR(EndFile());
        if (files_.size() == spec_.most_files) break;
      }
      if (!filter.Keep(row)) continue;
      if (writer_ == nullptr) TAMIS_RETURN_IF_ERROR(StartFile());
      TAMIS_RETURN_IF_ERROR(writer_->Add(row));
    }
    TAMIS_RETURN_IF_ERROR(rows.status());
    if (writer_ != nullptr) TAMIS_RETURN_IF_ERROR(EndFile());
    if (!files_.empty())
      TAMIS_RETURN_IF_ERROR(context_.file_system->SyncDirectory(context_.directory));
    return std::exchange(files_, {});
  }

 private:
  Status StartFile() {
    const uint64_t number = context_.next_file_number++;
    files_.emplace_back().number = number;
    const auto now = std::chrono::duration_cast<std::chrono::milliseconds>(
        context_.clock->Now().time_since_epoch());
    TableOrigin origin{spec_.family_id, spec_.family.name, static_cast<uint64_t>(now.count())};
    TAMIS_ASSIGN_OR_RETURN(
        writer_,
        TableWriter::Create(context_, context_.PathOf(FileType::kTable, number),
                            spec_.family.options, context_.executor->Random(), std::move(origin)));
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
  std::vector<FileRef> files_;  // removed unless they are handed over
};

}  // namespace

Result<std::vector<FileRef>> WriteTables(Context& context, const OutputSpec& spec, Merger& rows) {
  return Output(context, spec).Write(rows);
}

Result<std::vector<FileRef>> WriteMemstore(Context& context, OutputSpec spec,
                                           const Memstore& memstore, const Runs& runs) {
  std::unique_ptr<Cursor> cursor = memstore.NewCursor(kAllVersions);
  const std::string_view largest = cursor->SeekBefore(std::nullopt)->key;
  Merger rows;
  rows.Add(std::move(cursor));
  rows.Seek({});
  spec.bottom = !AnyOlderOverlaps(runs, UINT64_MAX, rows.row()->key, largest);
  return WriteTables(context, spec, rows);
}

bool AnyOlderOverlaps(const Runs& runs, uint64_t run, std::string_view smallest,
                      std::string_view largest) {
  return std::ranges::any_of(runs, [&](const auto& other) {
    return other->id() < run && !other->Overlapping(smallest, largest).empty();
  });
}

uint64_t TotalBytes(std::span<const FileRef> files) {
  uint64_t bytes = 0;
  for (const FileRef& file : files) bytes += file.table->size();
  return bytes;
}

}  // namespace tamis::internal
