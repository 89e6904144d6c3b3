// What the page says of one family.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tamis/family.h"
#include "tools/common/explanation.h"
#include "tools/inspect/survey.h"
#include "tools/profile/profile.h"

namespace tamis::tools {

struct KeyFindings {
  std::string key;
  ExplainedRead read;
  std::vector<KeyVersion> history;
};

struct FamilyFindings {
  Survey survey;
  std::optional<KeyFindings> key;
  // By run: what its filters answered to lookups of made-up keys.
  std::vector<FileStatistics> measured;
  // From a sample. It reads data pages, whose damage must not cost the rest of the report.
  std::optional<Profile> profile;
  std::string profile_error;
};

// Throws a Failure if a read fails.
FamilyFindings ExamineFamily(const Family& family, const std::optional<std::string>& key,
                             ProgressBar& bar);

Json FindingsToJson(const FamilyFindings& findings, const Notation& notation);

}  // namespace tamis::tools
