#include "db/store/folder/status_file.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "db/store/expiry_clock.h"
#include "db/store/file_names.h"
#include "util/coding.h"
#include "util/descriptor_cache.h"
#include "util/error.h"
#include "util/hash.h"

namespace tamis::internal {
namespace {

constexpr uint32_t kStatusVersion = 1;
constexpr size_t kLongestHealth = 1024;
// This is several times what this release writes.
constexpr uint64_t kLargestStatus = uint64_t{64} << 10;

enum class StatusSection : uint8_t { kWriter = 1, kNames = 3, kDatabase = 5, kFamily = 7 };

std::string EncodeMetrics(const Statistics& statistics) {
  std::string body;
  for (const auto& [name, value] : statistics.Entries()) PutVarint(body, value);
  return body;
}

uint64_t MillisecondsOf(WallTime time) {
  return static_cast<uint64_t>(std::max<int64_t>(time.time_since_epoch().count(), 0));
}

// The metric at each place in the file's lists, if this release has it.
using MetricOrder = std::vector<std::optional<Metric>>;

MetricOrder DecodeNames(Decoder& in) {
  MetricOrder order;
  while (!in.done()) {
    const std::string_view name = in.String();
    order.emplace_back();
    for (size_t i = 0; i < kMetricCount; ++i) {
      if (MetricName(static_cast<Metric>(i)) == name) order.back() = static_cast<Metric>(i);
    }
  }
  return order;
}

Statistics DecodeMetrics(Decoder& in, const MetricOrder& order) {
  Statistics statistics;
  for (const std::optional<Metric> metric : order) {
    const uint64_t value = in.Varint();
    if (metric) statistics[*metric] = value;
  }
  return statistics;
}

// `holder` has the folder's lock now.
void DecodeWriter(Decoder& in, const std::optional<LockHolder>& holder, WriterStatus& status) {
  status.opened_at = ToWallTime(in.Varint());
  status.written_at = ToWallTime(in.Varint());
  status.closed = in.Varint() != 0;
  status.memory_budget = in.Varint();
  status.max_open_files = in.Varint();
  status.map_log = in.Varint() != 0;
  const auto code = static_cast<StatusCode>(in.VarintUpTo<uint8_t>(UINT8_MAX));
  const std::string_view message = in.String();
  if (code != StatusCode::kOk) status.health = Status(code, std::string(message));
  LockHolder writer;
  if (!in.done()) writer = {in.VarintUpTo(UINT32_MAX), in.VarintUpTo(UINT32_MAX)};
  status.running = !status.closed && holder == writer;
}

Result<WriterStatus> DecodeWriterStatus(std::string_view bytes, const std::filesystem::path& path,
                                        const std::optional<LockHolder>& holder) {
  Decoder header(bytes);
  const std::string_view magic = header.Bytes(kStatusMagic.size());
  const auto version = header.Fixed<uint32_t>();
  const auto checksum = header.Fixed<uint32_t>();
  const std::string_view body = header.Rest();
  if (!header.ok() || magic != kStatusMagic || checksum != Checksum(body, version))
    return Corruption(path, 0, "the status file is damaged");
  if (version > kStatusVersion) return UnsupportedFormat(path, Concat("format version ", version));

  WriterStatus status;
  MetricOrder order;
  Decoder sections(body);
  while (!sections.done()) {
    const uint64_t tag = sections.Varint();
    Decoder in(sections.String());
    const auto is = [tag](StatusSection section) { return tag == static_cast<uint64_t>(section); };
    if (is(StatusSection::kWriter)) {
      DecodeWriter(in, holder, status);
    } else if (is(StatusSection::kNames)) {
      order = DecodeNames(in);
    } else if (is(StatusSection::kDatabase)) {
      status.statistics = DecodeMetrics(in, order);
    } else if (is(StatusSection::kFamily)) {
      status.families.emplace_back().name = in.String();
      status.families.back().statistics = DecodeMetrics(in, order);
    } else if (sections.ok() && !MaySkipSection(tag)) {
      return UnsupportedFormat(path, Concat("section ", tag));
    }
    if (!in.ok()) sections.Fail();
  }
  if (!sections.ok()) return Corruption(path, 0, "the status file is malformed");
  return status;
}

}  // namespace

std::string EncodeWriterStatus(const WriterStatus& status, LockHolder holder) {
  std::string writer;
  PutVarints(writer, MillisecondsOf(status.opened_at), MillisecondsOf(status.written_at),
             status.closed, status.memory_budget, status.max_open_files, status.map_log,
             status.health.code());
  PutString(writer, std::string_view(status.health.message()).substr(0, kLongestHealth));
  PutVarints(writer, holder.process, holder.token);
  std::string names;
  for (const auto& [name, value] : status.statistics.Entries()) PutString(names, name);

  std::string body;
  PutSection(body, StatusSection::kWriter, writer);
  PutSection(body, StatusSection::kNames, names);
  PutSection(body, StatusSection::kDatabase, EncodeMetrics(status.statistics));
  for (const WriterStatus::FamilyStatus& family : status.families) {
    std::string section;
    PutString(section, family.name);
    PutSection(body, StatusSection::kFamily, section + EncodeMetrics(family.statistics));
  }
  std::string bytes(kStatusMagic);
  PutFixed(bytes, kStatusVersion);
  PutFixed(bytes, Checksum(body, kStatusVersion));
  return bytes + body;
}

Result<std::optional<LockHolder>> FindLockHolder(FileSystem& file_system,
                                                 const std::filesystem::path& directory) {
  const auto pins = file_system.OpenPins(directory / kLockName);
  if (pins.status().code() == StatusCode::kNotFound) return std::optional<LockHolder>();
  TAMIS_RETURN_IF_ERROR(pins.status());
  return (*pins)->FindHolder();
}

Result<WriterStatus> ReadStatusFile(FileSystem& file_system, const std::filesystem::path& path) {
  const std::filesystem::path name =
      file_system.ListDirectory(path).ok() ? path / kStatusName : path;
  // A writer says that it has closed before it unlocks, so in this order none seems to have died.
  const auto holder = FindLockHolder(file_system, name.parent_path());
  TAMIS_ASSIGN_OR_RETURN(const auto file, file_system.OpenFile(name));
  TAMIS_ASSIGN_OR_RETURN(const uint64_t size, file->Size());
  if (size > kLargestStatus) return Corruption(name, 0, "a status file has at most 64 KiB");
  std::string bytes(size, '\0');
  TAMIS_RETURN_IF_ERROR(ReadExactly(*file, name, 0, bytes));
  return DecodeWriterStatus(bytes, name, holder.ok() ? *holder : std::nullopt);
}

}  // namespace tamis::internal
