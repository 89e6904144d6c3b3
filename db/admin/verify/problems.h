#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "tamis/status.h"
#include "tamis/verify.h"

namespace tamis::internal {

// Gathers the errors about the files of one folder.
class Problems {
 public:
  explicit Problems(std::filesystem::path directory) : directory_(std::move(directory)) {}

  // Returns whether `status` is ok, and records it as a problem if not. If its message names a file
  // and an offset, as Corruption() writes them, those are used in place of `file` and `offset`.
  bool Check(const Status& status, const std::filesystem::path& file, uint64_t offset = 0);
  void Add(const std::filesystem::path& file, uint64_t offset, std::string what) {
    list_.push_back({file.filename(), offset, std::move(what)});
  }

  size_t size() const { return list_.size(); }
  const std::vector<Problem>& list() const { return list_; }
  // Returns the first problem that is not damage, such as a failed read, or success if there is
  // none.
  Status Obstacle() const;

 private:
  std::filesystem::path directory_;
  std::vector<Problem> list_;
};

}  // namespace tamis::internal
