// Where a filter is kept: in a file, or at a redis:// URL. Every call throws a Failure if it fails.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tamis/bloom_filter.h"
#include "tools/rows/input.h"

namespace tamis::tools {

// A filter's file, which no other command changes while this lives. Each saves the whole filter, so
// the later of two would drop the other's keys.
class LockedFilterFile {
 public:
  // Waits for its turn. The file need not exist.
  explicit LockedFilterFile(std::string path);

  BloomFilter Load() const;
  // Refuses a file that has anything but a filter, such as a list that was named by mistake.
  void CheckReplaceable() const;
  void Save(const BloomFilter& filter) const;

 private:
  std::string path_;
  File locked_;  // null if there is no file
};

class OpenedFilter {
 public:
  enum class Use : uint8_t { kRead, kAdd };

  static std::unique_ptr<OpenedFilter> Open(const std::string& place, Use use);
  virtual ~OpenedFilter() = default;

  virtual std::vector<bool> Add(std::span<const BloomKey> keys) = 0;
  virtual std::vector<bool> MayContain(std::span<const BloomKey> keys) const = 0;
  // As BloomFilter::lowercase. Redis does not keep that mark.
  virtual bool lowercase() const { return false; }
  // Makes the adds last. Describes the filter, if that needs no download.
  virtual std::optional<BloomFilterInfo> Commit() = 0;
};

// A copy of the filter in a file or at a URL.
BloomFilter ReadFilter(const std::string& place);

std::unique_ptr<OpenedFilter> OpenRedisFilter(const std::string& url);
BloomFilter PullFilter(const std::string& url);
void PushFilter(const BloomFilter& filter, const std::string& url, bool replace);

}  // namespace tamis::tools
