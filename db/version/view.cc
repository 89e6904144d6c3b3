#include "db/version/view.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

namespace tamis::internal {

namespace {

// Sorts them too.
KeyIndex IndexFiles(std::vector<FileRef>& files) {
  std::ranges::sort(files, {}, &FileRef::smallest);
  std::vector<std::string_view> keys;
  keys.reserve(files.size());
  for (const FileRef& file : files) keys.push_back(file.smallest());
  return KeyIndex(keys);
}

}  // namespace

uint64_t TotalBytes(std::span<const FileRef> files) {
  uint64_t bytes = 0;
  for (const FileRef& file : files) bytes += file.table->size();
  return bytes;
}

uint64_t TotalOf(std::span<const FileRef> files, uint64_t TableProperties::* count) {
  uint64_t total = 0;
  for (const FileRef& file : files) total += file.table->properties().*count;
  return total;
}

Run::Run(uint64_t id, std::vector<FileRef> files)
    : id_(id),
      files_(std::move(files)),
      index_(IndexFiles(files_)),
      bytes_(TotalBytes(files_)),
      keys_(TotalOf(files_, &TableProperties::keys)) {}

std::span<const FileRef> Run::Overlapping(std::string_view smallest,
                                          std::string_view largest) const {
  const auto first = std::ranges::lower_bound(files_, smallest, {}, &FileRef::largest);
  return {first, std::ranges::upper_bound(first, files_.end(), largest, {}, &FileRef::smallest)};
}

std::span<const FileRef> Run::Overlapping(const KeyRange& range) const {
  if (range.empty()) return {};
  const auto first =
      std::ranges::lower_bound(files_, std::string_view(range.begin_key()), {}, &FileRef::largest);
  const std::optional<std::string>& end = range.end_key();
  if (!end) return {first, files_.end()};
  return {first, std::ranges::lower_bound(first, files_.end(), std::string_view(*end), {},
                                          &FileRef::smallest)};
}

Runs ApplyChange(const Runs& runs, const TreeChange& change) {
  std::set<uint64_t> leaving;
  std::map<uint64_t, std::vector<FileRef>> rebuilt;
  for (const FileRef& file : change.removed) leaving.insert(file.number);
  for (const auto& [run, file] : change.placed) {
    leaving.insert(file.number);
    rebuilt[run].push_back(file);
  }
  const auto leaves = [&](const FileRef& file) { return leaving.contains(file.number); };

  Runs next;
  for (const std::shared_ptr<const Run>& run : runs) {
    if (rebuilt.contains(run->id()) || std::ranges::any_of(run->files(), leaves)) {
      std::ranges::remove_copy_if(run->files(), std::back_inserter(rebuilt[run->id()]), leaves);
    } else {
      next.push_back(run);
    }
  }
  for (auto& [id, files] : rebuilt) {
    if (!files.empty()) next.push_back(std::make_shared<Run>(id, std::move(files)));
  }
  std::ranges::sort(next, std::greater(), &Run::id);
  return next;
}

}  // namespace tamis::internal
