// The commands behind a RedisBloomFilter, and the checks that make its "no" certain.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "redis/connection.h"
#include "redis/stored_filter.h"
#include "tamis/redis_bloom_filter.h"
#include "util/mutex.h"

namespace tamis::internal {

// Any thread may call, once Push or Open has succeeded.
class RedisClient {
 public:
  explicit RedisClient(RedisOptions options) : connection_(std::move(options)) {}

  // `append_lines` adds the filter's bytes to a string.
  Status Push(const BloomFilterInfo& info, const std::function<void(std::string&)>& append_lines,
              RedisBloomFilter::IfExists if_exists) TAMIS_EXCLUDES(mutex_);
  Status Open() TAMIS_EXCLUDES(mutex_);

  Result<std::vector<bool>> Add(std::span<const BloomKey> keys) TAMIS_EXCLUDES(mutex_);
  Result<std::vector<bool>> MayContain(std::span<const BloomKey> keys) TAMIS_EXCLUDES(mutex_);
  Result<BloomFilter> Pull(const std::function<Result<BloomFilter>(const BloomFilterInfo&,
                                                                   std::string_view lines)>& make)
      TAMIS_EXCLUDES(mutex_);

 private:
  // What the string had in its tags when a command ran.
  struct Tags {
    uint64_t id;
    uint64_t changes;
    uint64_t trailing_id;
  };

  Status Verify(const Tags& tags) TAMIS_REQUIRES(mutex_);
  // Each reply is the tags, then `bits_per_key` numbers for each of its keys. A key's answer is
  // whether all of them are 1.
  Result<std::vector<bool>> Ask(const RedisRequest& request, size_t keys, size_t bits_per_key)
      TAMIS_REQUIRES(mutex_);

  Mutex mutex_;
  RedisConnection connection_ TAMIS_GUARDED_BY(mutex_);
  RedisHeader header_ TAMIS_GUARDED_BY(mutex_);  // with the most changes that were seen
  bool set_back_ TAMIS_GUARDED_BY(mutex_) = false;
};

}  // namespace tamis::internal
