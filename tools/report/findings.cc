#include "tools/report/findings.h"

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "tools/common/program.h"
#include "tools/inspect/family_figures.h"
#include "tools/inspect/writes.h"
#include "tools/profile/profile_view.h"

namespace tamis::tools {
namespace {

// A lookup may ask every run, so the runs share this many.
constexpr uint64_t kLookups = 400'000;
constexpr uint64_t kLongestSuffix = 32;

// The keys lie just after the first one of the file, and so inside its range.
void LookUpMadeUpKeys(const Family& family, const FileInfo& file, uint64_t count) {
  if (file.filter_chunks == 0 || file.smallest_key.size() + kLongestSuffix > kMaxKeySize) return;
  const std::string stem = file.smallest_key + '\0' + file.name;
  for (uint64_t i = 0; i < count; ++i) Check(family.Contains(stem + std::to_string(i)).status());
}

std::vector<FileStatistics> MeasureFilters(const Family& family, const Survey& survey,
                                           const ProgressCallback& progress) {
  std::unordered_map<std::string, uint32_t> runs;
  for (const SurveyedRun& run : survey.runs) {
    for (const auto& [file, overlaps] : run.files) {
      const uint64_t count = kLookups / survey.runs.size() / run.files.size();
      LookUpMadeUpKeys(family, file, std::max<uint64_t>(count, 1));
      runs[file.name] = file.run;
      progress({runs.size(), survey.files});
    }
  }
  std::vector<FileStatistics> measured(survey.runs.size());
  const Statistics statistics = family.GetStatistics();
  for (const FileStatistics& file : statistics.files()) {
    FileStatistics& run = measured[runs.at(file.file)];
    run.rejections += file.rejections;
    run.false_positives += file.false_positives;
  }
  return measured;
}

}  // namespace

FamilyFindings ExamineFamily(const Family& family, const std::optional<std::string>& key,
                             ProgressBar& bar) {
  FamilyFindings findings;
  // First, while nothing is in memory, so that it is the read which `explain` shows.
  if (key) findings.key = {*key, ExplainLookup(family, *key), Unwrap(family.GetHistory(*key))};
  findings.survey = SurveyFamily(family, key);
  findings.measured = MeasureFilters(family, findings.survey, bar.Callback("measuring"));
  try {
    findings.profile = SampleProfile(family, {}, bar);
  } catch (const Failure& failure) {
    findings.profile_error = failure.what();
  }
  return findings;
}

Json FindingsToJson(const FamilyFindings& findings, const Notation& notation) {
  Json json = FamilyToJson(findings.survey, notation, findings.measured);
  Json tables = Json::Array();
  for (const SurveyedRun& run : findings.survey.runs) {
    for (const SurveyedFile& file : run.files)
      tables.Append(FileToJson(findings.survey, file, notation));
  }
  json.Set("tables", std::move(tables));
  json.Set("profile", findings.profile ? ProfileToJson(*findings.profile, notation)
                                       : Json::Object({{"error", findings.profile_error}}));
  if (findings.key) {
    Json lookup = Json::Object();
    notation.Set(lookup, "key", findings.key->key);
    AddExplanation(findings.key->read, notation, lookup);
    lookup.Set("history", HistoryToJson(findings.key->history, notation));
    json.Set("lookup", std::move(lookup));
  }
  return json;
}

}  // namespace tamis::tools
