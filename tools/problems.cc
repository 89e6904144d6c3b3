#include "tools/problems.h"

#include "tools/common/text.h"

namespace tamis::tools {

void PrintProblems(std::span<const Problem> problems, Output& out) {
  for (const Problem& problem : problems) out.Print("{}\n", Escape(problem.ToString()));
}

Json ProblemsToJson(std::span<const Problem> problems) {
  Json list = Json::Array();
  for (const Problem& problem : problems) {
    list.Append(Json::Object({{"file", problem.file},
                              {"offset", problem.offset},
                              {"kind", StatusCodeName(problem.code)},
                              {"what", problem.what}}));
  }
  return list;
}

}  // namespace tamis::tools
