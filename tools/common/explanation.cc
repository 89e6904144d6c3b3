#include "tools/common/explanation.h"

#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/core.h>

namespace tamis::tools {
namespace {

using Outcome = ReadStep::Outcome;
using Source = ReadStep::Source;

std::string SourceName(const ReadStep& step) {
  if (step.source == Source::kTable) return fmt::format("run {:<2} {}", step.run, step.file);
  return step.source == Source::kMemstore ? "memstore" : "sealed memstore";
}

std::string FilterName(const ReadStep& step) {
  return step.chunk ? fmt::format("filter chunk {}", *step.chunk) : "its filter";
}

// The account of a source that had to be searched.
std::string DescribeSearch(const ReadStep& step, std::string_view finding) {
  std::string text = step.filtered ? FilterName(step) + " said maybe" : "no filter";
  if (step.block && step.page) {
    text += fmt::format("; read block {}, page {}", *step.block, *step.page);
    text +=
        step.bytes_read > 0 ? fmt::format(" ({})", Count(step.bytes_read, "byte")) : " (cached)";
  }
  return fmt::format("{}; {}", text, finding);
}

std::string Describe(const ReadStep& step) {
  switch (step.outcome) {
    case Outcome::kEmpty:
      return "empty";
    case Outcome::kOutsideRange:
      return "ruled out by key range";
    case Outcome::kFilterRejected:
      return "ruled out by " + FilterName(step);
    case Outcome::kNotThere:
      return DescribeSearch(step, step.filtered ? "not there, a false positive" : "not there");
    case Outcome::kTooNew:
      return DescribeSearch(step, "only newer than the snapshot");
    case Outcome::kFound:
      return DescribeSearch(step, "found");
    case Outcome::kDeleted:
      return DescribeSearch(step, "deleted");
    case Outcome::kExpired:
      return DescribeSearch(step, "expired");
    case Outcome::kRangeDeleted:
      return "covered by a range delete";
    case Outcome::kNotReached:
      break;
  }
  return "not reached";
}

}  // namespace

void PrintExplanation(const Explanation& explanation, Output& out) {
  uint64_t files_opened = 0;
  uint64_t data_reads = 0;
  uint64_t bytes_read = 0;
  for (const ReadStep& step : explanation.steps) {
    out.Print("{:<17}  {}\n", SourceName(step), Describe(step));
    files_opened += step.files_opened;
    data_reads += step.data_reads;
    bytes_read += step.bytes_read;
  }
  const std::string verdict =
      explanation.value ? "found a value of " + Count(explanation.value->size(), "byte") : "absent";
  out.Print("{}: {} opened, {}, {} read\n", verdict, Count(files_opened, "file"),
            Count(data_reads, "data read"), Count(bytes_read, "byte"));
}

}  // namespace tamis::tools
