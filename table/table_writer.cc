#include "table/table_writer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "table/piece.h"
#include "util/error.h"
#include "util/hash.h"
#include "util/keys.h"

namespace tamis::internal {
namespace {

constexpr size_t kWriteSize = size_t{256} << 10;

}  // namespace

TableWriter::TableWriter(Memory& memory, const Logger& logger, NewTableFile file,
                         const FamilyOptions& options, const FilterPlan& filter, TableOrigin origin)
    : memory_(memory),
      logger_(logger),
      file_(std::move(file)),
      options_(options),
      filter_(filter),
      page_size_(std::min(kPageSize, options.block_size)),
      buffers_(memory.budget, MemoryUse::kBuffers) {
  metadata_.file_id = file_.id;
  metadata_.properties.origin = std::move(origin);
}

Status TableWriter::Add(const Row& row, bool range_deleted) {
  if (metadata_.properties.rows > 0) {
    const int order =
        CompareKeys(row.key, page_.empty() ? metadata_.properties.largest_key : page_.last_key());
    if (order < 0 || (order == 0) != row.older) [[unlikely]]
      return Corruption(file_.stored->path(), size(), "the row to be added is out of order");
  }
  if (!page_.empty() && page_.size() + PageBuilder::SizeOf(row) > page_size_) {
    EndPage();
    if (pending_.size() >= kWriteSize) TAMIS_RETURN_IF_ERROR(WritePending());
  }
  TableProperties& properties = metadata_.properties;
  // A chunk never ends inside a key's versions, so one probe answers for the whole file.
  if (!row.older) {
    if (chunk_full_ || chunk_.keys == kMaxChunkKeys) EndChunk();
    if (filter_.kind != ChunkKind::kNone) AddToFilter(row.key);
    ++chunk_.keys;
    ++properties.keys;
  }
  if (page_.empty()) StartPage(row);
  page_.Add(row);

  ++properties.rows;
  properties.deletes += row.kind == RowKind::kDelete ? 1 : 0;
  properties.raw_bytes += row.key.size() + row.value.size();
  if (row.older || row.kind == RowKind::kDelete || range_deleted)
    properties.dead_bytes += row.key.size() + row.value.size();
  NoteSequence(row.sequence);
  if (row.expiry != 0) NoteExpiry(row);
  return {};
}

void TableWriter::AddRangeDeletes(const RangeDeletes& deletes) {
  metadata_.range_deletes = *RangeDeletes::Decode(deletes.Encode());
  TableProperties& properties = metadata_.properties;
  for (const RangeDelete& fragment : deletes.Within({})) {
    ++properties.range_deletes;
    properties.raw_bytes += fragment.begin.size() + fragment.end.size();
    properties.dead_bytes += fragment.begin.size() + fragment.end.size();
    NoteSequence(fragment.sequence);
  }
}

void TableWriter::NoteSequence(Sequence sequence) {
  TableProperties& properties = metadata_.properties;
  properties.oldest_sequence = std::min(properties.oldest_sequence, sequence);
  properties.newest_sequence = std::max(properties.newest_sequence, sequence);
}

// Rows share a group if the times that they have left agree in the top three bits. So the groups
// are few, and a row is known to have expired at most a quarter of its time late.
void TableWriter::NoteExpiry(const Row& row) {
  const uint64_t left = row.expiry - std::min(row.expiry, metadata_.properties.origin.created);
  const uint64_t unit = std::max<uint64_t>(std::bit_floor(left) / 4, 1024);
  Expiring& group = expiring_[left & ~(unit - 1)];
  group = {std::max(group.time, row.expiry), group.rows + 1,
           group.raw_bytes + row.key.size() + row.value.size()};
}

void TableWriter::StartPage(const Row& first) {
  TableProperties& properties = metadata_.properties;
  std::string_view separator = first.key;
  if (properties.rows == 0) {
    properties.smallest_key = first.key;
  } else {
    separator = Separator(properties.largest_key, first.key);
  }
  if (chunk_.pages++ == 0) metadata_.separators.emplace_back(separator);
  if (block_bytes_ == 0) ++chunk_.blocks;
  index_.StartPage(separator, block_bytes_ == 0, first.older);
}

void TableWriter::AddToFilter(std::string_view key) {
  hashes_.push_back(HashKey(key));
  const size_t length = options_.prefix_length;
  if (length == 0 || key.size() < length || key.substr(0, length) == last_prefix_) return;
  last_prefix_ = key.substr(0, length);
  hashes_.push_back(HashPrefix(last_prefix_));
}

void TableWriter::EndPage() {
  metadata_.properties.largest_key = page_.last_key();
  const std::string_view page = page_.Finish();
  block_bytes_ += page.size();
  index_.EndPage(Append(page, options_.compression));
  if (block_bytes_ + page_size_ / 2 >= options_.block_size) {
    block_bytes_ = 0;
    chunk_full_ = chunk_.keys >= kChunkKeys || chunk_.blocks >= kChunkBlocks;
  }
}

void TableWriter::EndChunk() {
  if (!page_.empty()) EndPage();
  chunk_.data_size = offset() - chunk_.offset;
  if (!hashes_.empty()) AppendFilter();
  chunk_.index_size = Append(index_.Finish(), Compression::kNone);
  metadata_.chunks.push_back(chunk_);

  chunk_ = {};
  chunk_.offset = offset();
  chunk_full_ = false;
  block_bytes_ = 0;
  hashes_.clear();
  last_prefix_.clear();
  // Each key takes a hash, and a row of the equations that a Ribbon filter is solved from.
  buffers_.Resize(pending_.capacity() + hashes_.capacity() * 28);
  memory_.cache.Trim();
}

void TableWriter::AppendFilter() {
  std::shared_ptr<FilterChunk> filter = FilterChunk::Build(hashes_, filter_, memory_.budget);
  chunk_.filter = filter->shape();
  chunk_.filter_size = Append(filter->bytes(), Compression::kNone);
  expected_false_positives_ += filter->FalsePositiveRate(hashes_.size()) * chunk_.keys;

  TableProperties& properties = metadata_.properties;
  properties.prefix_length = options_.prefix_length;
  properties.filter_entries += hashes_.size();
  properties.false_positive_rate = expected_false_positives_ / static_cast<double>(properties.keys);
  properties.provisional_filter = filter_.provisional;
  // Until the table exists, its chunks cannot be evicted.
  filter_bytes_ += chunk_.filter_size;
  if (filter_bytes_ <= memory_.budget.limit() / 4) filters_.push_back(std::move(filter));
}

// Returns the stored size.
uint32_t TableWriter::Append(std::string_view contents, Compression compression) {
  const uint64_t start = offset();
  AppendPiece(pending_, contents, compression, metadata_.file_id, start);
  return static_cast<uint32_t>(offset() - start);
}

Status TableWriter::WritePending() {
  TAMIS_RETURN_IF_ERROR(file_.writable->Append(pending_.view()));
  written_ += pending_.size();
  pending_.Clear();
  return {};
}

Result<std::shared_ptr<Table>> TableWriter::Finish() {
  if (chunk_.keys > 0) EndChunk();
  for (const auto& [left, group] : expiring_) metadata_.properties.expiring.push_back(group);
  AppendMetadata(pending_, metadata_);
  TAMIS_RETURN_IF_ERROR(WritePending());
  if (file_.durable) TAMIS_RETURN_IF_ERROR(file_.writable->Sync());
  TAMIS_RETURN_IF_ERROR(file_.writable->Close());
  buffers_.Resize(0);
  auto table = std::make_shared<Table>(memory_, logger_, std::move(file_.stored), written_,
                                       std::move(metadata_));
  for (size_t i = 0; i < filters_.size(); ++i) table->OfferFilter(i, std::move(filters_[i]));
  return table;
}

}  // namespace tamis::internal
