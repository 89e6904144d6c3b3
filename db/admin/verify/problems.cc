#include "db/admin/verify/problems.h"

#include <charconv>
#include <string>
#include <string_view>

#include "util/error.h"

namespace tamis {

std::string Problem::ToString() const {
  return internal::Concat(file, " at offset ", offset, ": ", what);
}

namespace internal {

bool Problems::Check(const Status& status, const std::filesystem::path& file, uint64_t offset) {
  if (status.ok()) return true;
  if (status.code() == StatusCode::kNotFound) {
    Add(file, 0, "the file is missing");
    return false;
  }
  Problem problem{file.filename(), offset, status.message(), status.code()};
  constexpr std::string_view kAtOffset = " at offset ";
  const std::string folder = directory_ / "";
  const std::string_view text = status.message();
  if (const size_t at = text.find(kAtOffset, folder.size());
      text.starts_with(folder) && at != std::string_view::npos) {
    problem.file = text.substr(folder.size(), at - folder.size());
    std::from_chars(text.data() + at + kAtOffset.size(), text.data() + text.size(), problem.offset);
    problem.what = text.substr(text.find(": ", at) + 2);
  }
  list_.push_back(std::move(problem));
  return false;
}

Status Problems::Obstacle() const {
  for (const Problem& problem : list_) {
    if (problem.code != StatusCode::kCorruption) return {problem.code, problem.what};
  }
  return {};
}

}  // namespace internal
}  // namespace tamis
