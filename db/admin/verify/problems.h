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

  // Says whether `status` is ok, and keeps it if not. The place is the one that the message names,
  // as Corruption writes it, or else the one given.
  bool Check(const Status& status, const std::filesystem::path& file, uint64_t offset = 0);
  void Add(const std::filesystem::path& file, uint64_t offset, std::string what) {
    list_.push_back({file.filename(), offset, std::move(what)});
  }

  size_t size() const { return list_.size(); }
  const std::vector<Problem>& list() const { return list_; }
  // The first that is not damage, such as a failed read; success if there is none.
  Status Obstacle() const;

 private:
  std::filesystem::path directory_;
  std::vector<Problem> list_;
};

}  // namespace tamis::internal
