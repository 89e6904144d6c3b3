#include "tools/common/explanation.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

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

std::string_view OutcomeName(Outcome outcome) {
  switch (outcome) {
    case Outcome::kEmpty:
      return "empty";
    case Outcome::kOutsideRange:
      return "outside_range";
    case Outcome::kFilterRejected:
      return "filter_rejected";
    case Outcome::kNotThere:
      return "not_there";
    case Outcome::kTooNew:
      return "too_new";
    case Outcome::kFound:
      return "found";
    case Outcome::kDeleted:
      return "deleted";
    case Outcome::kExpired:
      return "expired";
    case Outcome::kRangeDeleted:
      return "range_deleted";
    case Outcome::kNotReached:
      break;
  }
  return "not_reached";
}

Json StepToJson(const ReadStep& step) {
  const std::string_view memstore =
      step.source == Source::kMemstore ? "memstore" : "sealed_memstore";
  Json json = Json::Object({{"source", step.source == Source::kTable ? "table" : memstore},
                            {"outcome", OutcomeName(step.outcome)},
                            {"filtered", step.filtered}});
  if (step.source != Source::kTable) return json;
  json.Set("file", step.file);
  json.Set("run", step.run);
  json.Set("chunk", step.chunk);
  json.Set("block", step.block);
  json.Set("page", step.page);
  json.Set("files_opened", step.files_opened);
  json.Set("data_reads", step.data_reads);
  json.Set("cache_hits", step.cache_hits);
  json.Set("bytes_read", step.bytes_read);
  return json;
}

struct LookupCost {
  uint64_t files_opened = 0;
  uint64_t data_reads = 0;
  uint64_t bytes_read = 0;
};

LookupCost CostOf(const Explanation& explanation) {
  LookupCost cost;
  for (const ReadStep& step : explanation.steps) {
    cost.files_opened += step.files_opened;
    cost.data_reads += step.data_reads;
    cost.bytes_read += step.bytes_read;
  }
  return cost;
}

}  // namespace

void PrintExplanation(const Explanation& explanation, Output& out) {
  for (const ReadStep& step : explanation.steps) {
    out.Print("{:<17}  {}\n", SourceName(step), Describe(step));
  }
  std::string verdict =
      explanation.value ? "found a value of " + Count(explanation.value->size(), "byte") : "absent";
  if (explanation.ttl) verdict += fmt::format(" with {} left", DescribeTtl(explanation.ttl));
  const LookupCost cost = CostOf(explanation);
  out.Print("{}: {} opened, {}, {} read\n", verdict, Count(cost.files_opened, "file"),
            Count(cost.data_reads, "data read"), Count(cost.bytes_read, "byte"));
}

void AddExplanation(const Explanation& explanation, Json& object) {
  Json steps = Json::Array();
  for (const ReadStep& step : explanation.steps) steps.Append(StepToJson(step));
  object.Set("steps", std::move(steps));
  const LookupCost cost = CostOf(explanation);
  object.Set("files_opened", cost.files_opened);
  object.Set("data_reads", cost.data_reads);
  object.Set("bytes_read", cost.bytes_read);
}

}  // namespace tamis::tools
