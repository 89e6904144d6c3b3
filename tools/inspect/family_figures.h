// The figures of a family and of its files, as `stats`, `files` and `report --json` share them.
#pragma once

#include <span>

#include "tools/inspect/figures.h"
#include "tools/inspect/survey.h"

namespace tamis::tools {

void AddStateFigures(const Survey& survey, const Notation& notation, Figures& figures);
Figures OptionFigures(const FamilyOptions& options);

// `measured` is empty, or has for each run what its filters answered for absent keys.
Json FamilyToJson(const Survey& survey, const Notation& notation,
                  std::span<const FileStatistics> measured = {});
Json FileToJson(const Survey& survey, const SurveyedFile& surveyed, const Notation& notation);

}  // namespace tamis::tools
