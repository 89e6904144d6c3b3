#include "table/metadata.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "table/piece.h"
#include "util/coding.h"
#include "util/descriptor_cache.h"
#include "util/error.h"
#include "util/hash.h"

namespace tamis::internal {
namespace {

// Footer: u64 metadata offset | u64 file id | u32 checksum of those | u32 version | magic
constexpr uint32_t kVersion = 1;

enum class Section : uint8_t {
  kProperties = 1,
  kOrigin = 2,
  kChunk = 3,
  kFilter = 4,
  kRangeDeletes = 5,
  kExpiring = 6,
  kLineage = 8,
};

std::string EncodeLineage(const TableLineage& lineage) {
  std::string body;
  PutVarint(body, lineage.load);
  for (const auto& [floor, numbers] : lineage.superseded) {
    std::string list;
    for (const uint64_t number : numbers) PutVarint(list, number);
    PutString(body, floor);
    PutString(body, list);
  }
  return body;
}

std::string EncodeSections(const TableMetadata& metadata) {
  const TableProperties& properties = metadata.properties;
  std::string out;
  std::string body;
  PutString(body, properties.smallest_key);
  PutString(body, properties.largest_key);
  PutVarints(body, properties.rows, properties.keys, properties.deletes, properties.raw_bytes,
             properties.dead_bytes, properties.hidden_bytes, properties.oldest_sequence,
             properties.newest_sequence);
  PutSection(out, Section::kProperties, body);

  body.clear();
  PutVarints(body, properties.origin.family_id, properties.origin.created);
  PutString(body, properties.origin.family_name);
  PutVarint(body, properties.origin.last_sequence);
  PutSection(out, Section::kOrigin, body);

  body.clear();
  PutVarints(body, properties.prefix_length, properties.filter_entries,
             properties.provisional_filter);
  PutFixed(body, properties.false_positive_rate);
  PutSection(out, Section::kFilter, body);

  if (!metadata.range_deletes.empty())
    PutSection(out, Section::kRangeDeletes, metadata.range_deletes.Encode());
  body.clear();
  for (const Expiring& group : properties.expiring)
    PutVarints(body, group.time, group.rows, group.raw_bytes);
  if (!body.empty()) PutSection(out, Section::kExpiring, body);
  if (metadata.lineage.load != 0 || !metadata.lineage.superseded.empty())
    PutSection(out, Section::kLineage, EncodeLineage(metadata.lineage));

  for (size_t i = 0; i < metadata.chunks.size(); ++i) {
    const ChunkLayout& chunk = metadata.chunks[i];
    body.clear();
    PutString(body, metadata.separators[i]);
    PutVarints(body, chunk.data_size, chunk.filter_size, chunk.index_size, chunk.keys, chunk.blocks,
               chunk.pages, chunk.filter.kind, chunk.filter.parameter);
    PutSection(out, Section::kChunk, body);
  }
  return out;
}

void DecodeProperties(Decoder& in, TableProperties& properties) {
  properties.smallest_key = in.String();
  properties.largest_key = in.String();
  for (uint64_t* number :
       {&properties.rows, &properties.keys, &properties.deletes, &properties.raw_bytes,
        &properties.dead_bytes, &properties.hidden_bytes}) {
    *number = in.Varint();
  }
  properties.oldest_sequence = in.VarintUpTo(kMaxSequence);
  properties.newest_sequence = in.VarintUpTo(kMaxSequence);
}

void DecodeOrigin(Decoder& in, TableOrigin& origin) {
  origin.family_id = in.VarintUpTo(UINT32_MAX);
  origin.created = in.Varint();
  origin.family_name = in.String();
  origin.last_sequence = in.VarintUpTo(kMaxSequence);
}

void DecodeFilter(Decoder& in, TableProperties& properties) {
  properties.prefix_length = in.Varint();
  properties.filter_entries = in.Varint();
  properties.provisional_filter = in.Varint() != 0;
  properties.false_positive_rate = in.Fixed<double>();
}

void DecodeRangeDeletes(Decoder& in, TableMetadata& metadata) {
  std::optional<RangeDeletes> deletes = RangeDeletes::Decode(std::string(in.Rest()));
  if (!deletes) return in.Fail();
  metadata.range_deletes = std::move(*deletes);
  metadata.properties.range_deletes = 0;
  for (const auto& layer : metadata.range_deletes.layers())
    metadata.properties.range_deletes += layer.size();
}

void DecodeLineage(Decoder& in, TableLineage& lineage) {
  lineage.load = in.Varint();
  while (!in.done()) {
    std::vector<uint64_t>& numbers = lineage.superseded[std::string(in.String())];
    Decoder list(in.String());
    while (!list.done()) numbers.push_back(list.Varint());
    if (!list.ok()) in.Fail();
  }
}

void DecodeChunk(Decoder& in, uint64_t chunks_end, TableMetadata& metadata) {
  ChunkLayout chunk;
  chunk.offset = metadata.chunks_end();
  metadata.separators.emplace_back(in.String());
  chunk.data_size = in.VarintUpTo(chunks_end);
  for (uint32_t* number :
       {&chunk.filter_size, &chunk.index_size, &chunk.keys, &chunk.blocks, &chunk.pages}) {
    *number = in.VarintUpTo(UINT32_MAX);
  }
  chunk.filter.kind = static_cast<ChunkKind>(in.VarintUpTo<uint8_t>(UINT8_MAX));
  chunk.filter.parameter = in.VarintUpTo(UINT32_MAX);
  if (chunk.end() > chunks_end) in.Fail();
  metadata.chunks.push_back(chunk);
}

bool FitsTogether(const TableMetadata& metadata) {
  const TableProperties& properties = metadata.properties;
  uint64_t keys = 0;
  for (const ChunkLayout& chunk : metadata.chunks) keys += chunk.keys;
  for (const std::vector<RangeDelete>& layer : metadata.range_deletes.layers()) {
    if (std::ranges::max(layer, {}, &RangeDelete::sequence).sequence > properties.newest_sequence)
      return false;
  }
  return properties.keys == keys && metadata.chunks.empty() == (properties.rows == 0) &&
         (properties.rows > 0 || !metadata.range_deletes.empty()) &&
         properties.smallest_key <= properties.largest_key &&
         std::ranges::is_sorted(metadata.separators);
}

Status DecodeSections(std::string_view bytes, const std::filesystem::path& path, uint64_t offset,
                      TableMetadata& metadata) {
  Decoder sections(bytes);
  while (!sections.done()) {
    const uint64_t tag = sections.Varint();
    Decoder in(sections.String());
    if (tag == static_cast<uint64_t>(Section::kProperties)) {
      DecodeProperties(in, metadata.properties);
    } else if (tag == static_cast<uint64_t>(Section::kOrigin)) {
      DecodeOrigin(in, metadata.properties.origin);
    } else if (tag == static_cast<uint64_t>(Section::kFilter)) {
      DecodeFilter(in, metadata.properties);
    } else if (tag == static_cast<uint64_t>(Section::kChunk)) {
      DecodeChunk(in, offset, metadata);
    } else if (tag == static_cast<uint64_t>(Section::kRangeDeletes)) {
      DecodeRangeDeletes(in, metadata);
    } else if (tag == static_cast<uint64_t>(Section::kExpiring)) {
      while (!in.done())
        metadata.properties.expiring.push_back({in.Varint(), in.Varint(), in.Varint()});
    } else if (tag == static_cast<uint64_t>(Section::kLineage)) {
      DecodeLineage(in, metadata.lineage);
    } else if (sections.ok() && !MaySkipSection(tag)) {
      return UnsupportedFormat(path, Concat("metadata section ", tag));
    }
    if (!in.ok()) sections.Fail();
  }
  if (!sections.ok() || metadata.chunks_end() != offset || !FitsTogether(metadata))
    return Corruption(path, offset, "the table's metadata is malformed");
  return {};
}

}  // namespace

Expiring TableProperties::ExpiredAt(uint64_t now) const {
  Expiring sum;
  for (const Expiring& group : expiring) {
    if (group.time <= now)
      sum = {group.time, sum.rows + group.rows, sum.raw_bytes + group.raw_bytes};
  }
  return sum;
}

void AppendMetadata(Buffer& out, const TableMetadata& metadata) {
  const uint64_t offset = metadata.chunks_end();
  AppendPiece(out, EncodeSections(metadata), Compression::kNone, metadata.file_id, offset);
  std::string footer;
  PutFixed(footer, offset);
  PutFixed(footer, metadata.file_id);
  PutFixed(footer, Checksum(footer, kVersion));
  PutFixed(footer, kVersion);
  footer += kTableMagic;
  out.Append(footer);
}

Result<TableMetadata> ReadMetadata(const ReadableFile& file, const std::filesystem::path& path,
                                   uint64_t file_size) {
  if (file_size < kFooterSize) return Corruption(path, 0, "the file is too short to be a table");
  const uint64_t footer_offset = file_size - kFooterSize;
  std::array<char, kFooterSize> footer{};
  TAMIS_RETURN_IF_ERROR(ReadExactly(file, path, footer_offset, footer));

  Decoder in({footer.data(), footer.size()});
  const auto offset = in.Fixed<uint64_t>();
  const auto file_id = in.Fixed<uint64_t>();
  const auto checksum = in.Fixed<uint32_t>();
  const auto version = in.Fixed<uint32_t>();
  if (in.Rest() != kTableMagic)
    return Corruption(path, footer_offset, "the file does not end as a Tamis table does");
  // Every format version has this checksum, so damage is not mistaken for a later version.
  const bool intact = checksum == Checksum({footer.data(), 16}, version);
  if (intact && version > kVersion)
    return UnsupportedFormat(path, Concat("format version ", version));
  if (!intact || version != kVersion || offset > footer_offset) {
    return Corruption(path, footer_offset, "the table's footer is damaged");
  }

  Buffer stored;
  TAMIS_RETURN_IF_ERROR(ReadExactly(file, path, offset, stored.Reset(footer_offset - offset)));
  return ParseMetadata(stored.view(), file_id, path, offset);
}

Result<TableMetadata> ParseMetadata(std::string_view stored, uint64_t file_id,
                                    const std::filesystem::path& path, uint64_t offset) {
  TableMetadata metadata;
  metadata.file_id = file_id;
  const std::optional<Piece> piece = Piece::Check(stored, file_id, offset);
  if (!piece || piece->compressed())
    return Corruption(path, offset, "the table's metadata is damaged");
  TAMIS_RETURN_IF_ERROR(DecodeSections(piece->payload(), path, offset, metadata));
  return metadata;
}

}  // namespace tamis::internal
