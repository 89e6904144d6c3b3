// The lines that db_bench prints. Only a result line starts with a benchmark's name and says
// "micros/op"; the indented lines under it belong to it.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "bench/benchmarks.h"
#include "bench/engine.h"
#include "bench/folder.h"
#include "bench/settings.h"

namespace tamis::bench {

using Seconds = std::chrono::duration<double>;

// All threads of one benchmark.
struct Measurement {
  Tally tally;
  uint32_t threads = 1;
  Seconds busy{};     // summed over the threads
  Seconds elapsed{};  // from the first one's start to the last one's end
};

std::string Heading(const Settings& settings, std::string_view engine);
std::string ResultLine(std::string_view name, const Measurement& measurement);
std::string SkippedLine(std::string_view name, std::string_view reason);
std::string SettleLine(const Measurement& measurement, Seconds wait);
std::string ReadsLine(const ReadCounts& before, const ReadCounts& after, uint64_t operations);
std::string SpaceLines(const BytesWritten& written, const DiskUse& disk);
std::string TablesLine(const TableCounts& tables);
std::string MemoryLine(uint64_t peak_bytes);
std::string RunMemoryLine(uint64_t peak_bytes, uint64_t samples);

}  // namespace tamis::bench
