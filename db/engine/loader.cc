#include "db/engine/loader.h"

#include <algorithm>
#include <ranges>
#include <shared_mutex>
#include <utility>

#include "db/commit/operations.h"
#include "db/tree/run_cursor.h"
#include "table/merger.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

// A block and a page index.
constexpr size_t kBytesForEachSpill = size_t{192} << 10;

}  // namespace

Loader::Loader(std::shared_ptr<Engine> engine, std::shared_ptr<FamilyState> family)
    : engine_(std::move(engine)),
      family_(std::move(family)),
      context_(engine_->context()),
      widest_merge_(std::clamp<size_t>(context_.budget.limit() / 8 / kBytesForEachSpill, 4, 100)),
      status_(engine_->CheckWritable()) {
  buffer_.emplace(context_.budget);
}

Status Loader::Put(std::string_view key, std::string_view value,
                   std::optional<std::chrono::milliseconds> ttl) {
  TAMIS_RETURN_IF_ERROR(status_);
  status_ = Add(key, value, ttl);
  if (!status_.ok()) Release();
  return status_;
}

Status Loader::Add(std::string_view key, std::string_view value,
                   std::optional<std::chrono::milliseconds> ttl) {
  TAMIS_RETURN_IF_ERROR(engine_->CheckWritable());
  if (!family_->live()) return Closed();
  TAMIS_ASSIGN_OR_RETURN(const Operation put, PutOperation(key, value, ttl));
  if (in_order_) {
    in_order_ = (buffer_->rows() == 0 && spills_.empty()) || key > last_key_;
    last_key_ = key;
  }
  buffer_->Add(key, value, ttl ? context_.time.Start() + put.expiry : 0);
  if (reserved_bytes_ == buffer_->reserved_bytes()) [[likely]]
    return {};
  reserved_bytes_ = buffer_->reserved_bytes();
  context_.cache.Trim();
  return IsFull() ? SpillBuffer() : Status();
}

// Loads that run at once share the quarter.
bool Loader::IsFull() const {
  const size_t limit = context_.budget.limit();
  return reserved_bytes_ >= limit / 32 && context_.budget.used(MemoryUse::kBuffers) >= limit / 4;
}

Status Loader::SpillBuffer() {
  const std::shared_lock busy(*context_.file_work);
  if (in_order_) {
    TAMIS_ASSIGN_OR_RETURN(const OutputSpec spec, TableSpec());
    TAMIS_ASSIGN_OR_RETURN(const std::vector<FileRef> files, Write(spec, /*with_buffer=*/true, {}));
    if (spills_.empty()) spills_.push_back({{}, SIZE_MAX});
    spills_.front().files.insert(spills_.front().files.end(), files.begin(), files.end());
  } else {
    buffer_->Sort();
    TAMIS_ASSIGN_OR_RETURN(std::vector<FileRef> files,
                           Write(ScratchSpec(), /*with_buffer=*/true, {}));
    spills_.push_back({std::move(files)});
  }
  buffer_.emplace(context_.budget);
  while (spills_.size() >= widest_merge_ &&
         spills_[spills_.size() - widest_merge_].merges == spills_.back().merges) {
    TAMIS_RETURN_IF_ERROR(MergeNewestSpills());
  }
  return {};
}

Status Loader::MergeNewestSpills() {
  TAMIS_ASSIGN_OR_RETURN(std::vector<FileRef> files, Write(ScratchSpec(), /*with_buffer=*/false,
                                                           std::span(spills_).last(widest_merge_)));
  const size_t merges = spills_.back().merges + 1;
  spills_.resize(spills_.size() - widest_merge_);
  spills_.push_back({std::move(files), merges});
  context_.cleanup.Wake();
  return {};
}

Status Loader::Finish(const ProgressCallback& progress) {
  TAMIS_RETURN_IF_ERROR(status_);
  Status status = WriteAndCommit(progress);
  status_ = status.ok() ? Error(StatusCode::kClosed, "the bulk load has finished") : status;
  Release();
  return status;
}

Status Loader::WriteAndCommit(const ProgressCallback& progress) {
  TAMIS_RETURN_IF_ERROR(engine_->CheckWritable());
  const std::shared_lock busy(*context_.file_work);
  if (!in_order_) buffer_->Sort();
  while (spills_.size() > widest_merge_) TAMIS_RETURN_IF_ERROR(MergeNewestSpills());

  const uint64_t total = SpilledRows() + buffer_->rows();
  uint64_t done = in_order_ ? SpilledRows() : 0;
  TAMIS_ASSIGN_OR_RETURN(OutputSpec spec, TableSpec());
  if (progress) spec.on_rows = [&](uint64_t rows) { progress({done += rows, total}); };
  TAMIS_ASSIGN_OR_RETURN(
      std::vector<FileRef> files,
      Write(spec, /*with_buffer=*/true, std::span(spills_).first(in_order_ ? 0 : spills_.size())));
  if (in_order_ && !spills_.empty())
    files.insert(files.end(), spills_.front().files.begin(), spills_.front().files.end());
  spec = {};
  Release();

  TAMIS_RETURN_IF_ERROR(engine_->CommitLoad(*family_, files));
  if (progress) progress({total, total});
  return {};
}

uint64_t Loader::SpilledRows() const {
  uint64_t rows = 0;
  for (const Spill& spill : spills_) rows += TotalOf(spill.files, &TableProperties::rows);
  return rows;
}

OutputSpec Loader::ScratchSpec() const {
  OutputSpec spec{
      .family_id = family_->id(),
      .family = {family_->name(), {.file_size = SIZE_MAX, .compression = Compression::kNone}},
      .filter = {ChunkKind::kNone}};
  spec.type = FileType::kScratch;
  return spec;
}

// Its `now` is 0, and it is never the bottom: a row that has expired must still hide the writes
// that come before the commit.
Result<OutputSpec> Loader::TableSpec() {
  const std::shared_ptr<const View> view = family_->PinView();
  if (view == nullptr) return Closed();
  std::vector<RunFilter> others;
  others.reserve(view->runs.size());
  for (const auto& run : view->runs) others.push_back(FilterOf(*run));
  const FamilyOptions options = family_->options();
  const uint64_t rows = SpilledRows() + buffer_->rows();
  if (id_ == 0) id_ = context_.next_file_number;
  return OutputSpec{.family_id = family_->id(),
                    .family = {family_->name(), options},
                    .filter = PlanFilter(options, rows, others, /*from_flush=*/false),
                    .older = OlderRuns(view->runs, UINT64_MAX),
                    .expected_rows = buffer_->rows() + 1,
                    .lineage = [id = id_](auto /*end*/) { return TableLineage{.load = id}; }};
}

// The janitor has the files from the start, and deletes them once they are let go of, or at a
// close.
Result<std::vector<FileRef>> Loader::Write(const OutputSpec& spec, bool with_buffer,
                                           std::span<const Spill> spills) {
  if (context_.closing) return Closed();
  const Charge buffers(context_.budget, MemoryUse::kBuffers, spills.size() * kBytesForEachSpill);
  PerThread<Counters> reads;
  Merger rows(/*all_versions=*/true);
  if (with_buffer) rows.Add(buffer_->NewCursor());
  for (const Spill& spill : std::views::reverse(spills)) {
    rows.Add(NewRunCursor(spill.files, kAllVersions,
                          {reads, /*fill_cache=*/false, /*sequential=*/true}));
  }
  rows.Seek({});
  TAMIS_ASSIGN_OR_RETURN(std::vector<FileRef> files, WriteTables(context_, spec, rows));
  for (const FileRef& file : files) engine_->janitor().DiscardTable(file);
  return files;
}

void Loader::Release() {
  buffer_.reset();
  if (!std::exchange(spills_, {}).empty()) context_.cleanup.Wake();
}

}  // namespace tamis::internal
