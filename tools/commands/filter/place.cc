#include "tools/commands/filter/place.h"

#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

#include "tools/common/program.h"

namespace tamis::tools {
namespace {

bool IsUrl(std::string_view place) { return place.find("://") != std::string_view::npos; }

class FilterInFile final : public OpenedFilter {
 public:
  FilterInFile(const std::string& path, Use use)
      : file_(use == Use::kAdd ? std::make_optional<LockedFilterFile>(path) : std::nullopt),
        filter_(Unwrap(BloomFilter::Load(path))) {}

  std::vector<bool> Add(std::span<const BloomKey> keys) override { return filter_.MultiAdd(keys); }
  std::vector<bool> MayContain(std::span<const BloomKey> keys) const override {
    return filter_.MultiMayContain(keys);
  }
  bool lowercase() const override { return filter_.lowercase(); }
  std::optional<BloomFilterInfo> Commit() override {
    if (file_) file_->Save(filter_);
    return filter_.Info();
  }

 private:
  std::optional<LockedFilterFile> file_;
  BloomFilter filter_;
};

}  // namespace

LockedFilterFile::LockedFilterFile(std::string path) : path_(std::move(path)) {
  // The message leaves the URL out, since it may have a password.
  if (IsUrl(path_)) throw Failure("FILTER must be a file here; push copies a file to Redis");
  // A save replaces the file, so the one that was waited for may no longer have the name.
  for (struct stat named = {}; stat(path_.c_str(), &named) == 0 && S_ISREG(named.st_mode);) {
    struct stat held = {};
    if (locked_ && fstat(fileno(locked_.get()), &held) == 0 && held.st_ino == named.st_ino) return;
    locked_.reset(std::fopen(path_.c_str(), "re"));
    if (!locked_ || flock(fileno(locked_.get()), LOCK_EX) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot lock " + path_);
    }
  }
  locked_.reset();
}

BloomFilter LockedFilterFile::Load() const { return Unwrap(BloomFilter::Load(path_)); }

void LockedFilterFile::CheckReplaceable() const {
  if (!locked_ || std::filesystem::is_empty(path_)) return;
  const Status status = BloomFilter::Load(path_).status();
  if (!status.ok()) throw Failure(status.message() + "; to replace the file, remove it first");
}

void LockedFilterFile::Save(const BloomFilter& filter) const { Check(filter.Save(path_)); }

std::unique_ptr<OpenedFilter> OpenedFilter::Open(const std::string& place, Use use) {
  if (IsUrl(place)) return OpenRedisFilter(place);
  return std::make_unique<FilterInFile>(place, use);
}

BloomFilter ReadFilter(const std::string& place) {
  return IsUrl(place) ? PullFilter(place) : Unwrap(BloomFilter::Load(place));
}

}  // namespace tamis::tools
