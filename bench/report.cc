#include "bench/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <variant>

namespace tamis::bench {
namespace {

constexpr double kMiB = 1 << 20;

// A scan of an empty database counts as one operation.
double Each(double total, uint64_t operations) {
  return total / static_cast<double>(std::max<uint64_t>(operations, 1));
}

double MicrosEach(Seconds time, const Tally& tally) {
  return Each(time.count() * 1e6, tally.operations);
}

std::string_view NameOf(FilterKind filter) {
  for (const auto& [name, kind] : kFilterNames) {
    if (kind == filter) return name;
  }
  return "none";
}

std::string WrittenLine(const WriteCounts& written) {
  return fmt::format("  written: {} bytes since the open: log {}, flushes {}, compactions {}\n",
                     written.log + written.flushes + written.compactions, written.log,
                     written.flushes, written.compactions);
}

std::string WrittenLine(uint64_t total) {
  return fmt::format("  written: {} bytes since the open\n", total);
}

}  // namespace

std::string Heading(const Settings& settings, std::string_view engine) {
  std::string text = fmt::format(
      "Engine:     {}\n"
      "Keys:       {} bytes each, {}\n"
      "Values:     {} bytes each, compressible to {}\n"
      "Entries:    {}\n"
      "Threads:    {}\n"
      "Memory:     {:g} MiB, with write buffers of {:g} MiB\n"
      "Options:    filter={} bloom_bits={} compression={:d} sync={:d} batch_size={} "
      "auto_compaction={:d}\n"
      "Database:   {}\n",
      engine, settings.key_size, settings.key_shape, settings.value_size,
      settings.compression_ratio, settings.num, settings.threads,
      static_cast<double>(settings.memory_budget) / kMiB,
      static_cast<double>(settings.write_buffer_size) / kMiB, NameOf(settings.filter),
      settings.bloom_bits, settings.compression, settings.sync, settings.batch_size,
      settings.auto_compaction, settings.db.string());
#ifndef NDEBUG
  text += "WARNING:    this is not a release build, so Tamis is slower than it should be\n";
#endif
  return text + std::string(48, '-') + '\n';
}

std::string ResultLine(std::string_view name, const Measurement& measurement) {
  const Tally& tally = measurement.tally;
  std::string line =
      fmt::format("{:<12} : {:11.3f} micros/op;", name, MicrosEach(measurement.busy, tally));
  if (tally.bytes > 0) {
    line += fmt::format(" {:6.1f} MB/s",
                        static_cast<double>(tally.bytes) / kMiB / measurement.elapsed.count());
  }
  if (tally.found) line += fmt::format(" ({} of {} found)", *tally.found, tally.operations);
  return line + '\n';
}

std::string SkippedLine(std::string_view name, std::string_view reason) {
  return fmt::format("{:<12} : skipped, because {}\n", name, reason);
}

std::string SettleLine(const Measurement& measurement, Seconds wait) {
  return fmt::format("  settle:  {:.3f} s; {:.3f} us an operation with this wait\n", wait.count(),
                     MicrosEach(measurement.busy + wait * measurement.threads, measurement.tally));
}

std::string ReadsLine(const ReadCounts& before, const ReadCounts& after, uint64_t operations) {
  const auto each = [&](uint64_t ReadCounts::* count) {
    return Each(static_cast<double>(after.*count - before.*count), operations);
  };
  return fmt::format("  per op:  {:.5f} data reads, {:.1f} bytes read, {:.5f} files opened\n",
                     each(&ReadCounts::data_reads), each(&ReadCounts::bytes_read),
                     each(&ReadCounts::files_opened));
}

std::string SpaceLines(const BytesWritten& written, const DiskUse& disk) {
  return std::visit([](const auto& counts) { return WrittenLine(counts); }, written) +
         fmt::format("  on disk: {} bytes, of which {} in {} tables\n", disk.bytes,
                     disk.table_bytes, disk.tables);
}

std::string TablesLine(const TableCounts& tables) {
  return fmt::format("  filters: {:.3f} bits a key, {} bytes for {} keys; runs: {}\n",
                     Each(8 * static_cast<double>(tables.filter_bytes), tables.keys),
                     tables.filter_bytes, tables.keys, tables.runs);
}

std::string MemoryLine(uint64_t peak_bytes) {
  return fmt::format("  memory:  {:.1f} MiB at most\n", static_cast<double>(peak_bytes) / kMiB);
}

std::string RunMemoryLine(uint64_t peak_bytes, uint64_t samples) {
  return fmt::format("Peak anonymous memory: {:.1f} MiB, in {} samples\n",
                     static_cast<double>(peak_bytes) / kMiB, samples);
}

}  // namespace tamis::bench
