// The commands behind a RedisBloomFilter, and the checks that make its "no" certain.
//
// A server that has lost bits would deny keys that were added. So every add and check also reads
// the tags of the stored string (see stored_filter.h), and the client checks that the server has
// neither restarted nor become a replica. An answer counts only if all of these checks pass.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "remote/redis/connection.h"
#include "remote/redis/shared_connection.h"
#include "remote/redis/stored_filter.h"
#include "tamis/redis_bloom_filter.h"

namespace tamis::internal {

// Any thread may call, once Push or Open has succeeded.
class RedisClient {
 public:
  explicit RedisClient(RedisOptions options) : shared_(std::move(options)) {}

  // `append_lines` adds the filter's bytes to a string.
  Status Push(const BloomFilterInfo& info, const std::function<void(std::string&)>& append_lines,
              RedisBloomFilter::IfExists if_exists);
  Status Open();

  Result<std::vector<bool>> Add(std::span<const BloomKey> keys);
  Result<std::vector<bool>> MayContain(std::span<const BloomKey> keys);
  Result<BloomFilter> Pull(const std::function<Result<BloomFilter>(const BloomFilterInfo&,
                                                                   std::string_view lines)>& make);

 private:
  // The values of the string's tags at the moment that a command ran.
  struct Tags {
    uint64_t id;
    uint64_t changes;
    uint64_t trailing_id;
  };

  Status Store(RedisConnection& connection, const BloomFilterInfo& info,
               const std::function<void(std::string&)>& append_lines,
               RedisBloomFilter::IfExists if_exists);
  Status ReadHeader(RedisConnection& connection);

  // Sends a request that ends with AskRole. Returns the other replies, provided that the server was
  // the primary for all of them.
  Result<RedisReplies> Read(RedisConnection& connection, const RedisRequest& request) const;
  // Makes the same check on the replies to a write that begins and ends with AskRole, and removes
  // those two replies.
  Status ConfirmWrite(RedisConnection& connection, RedisReplies& replies) const;

  Status Verify(const RedisConnection& connection, const Tags& tags);
  // Each reply holds the tags, then `bits_per_key` numbers for each of its keys. A key's answer is
  // whether all of them are 1.
  Result<std::vector<bool>> Answers(const RedisConnection& connection, const RedisReplies& replies,
                                    size_t keys, size_t bits_per_key);

  SharedRedisConnection shared_;
  // Only Push and Open write these two.
  RedisHeader header_;
  bool chose_replica_ = false;  // the server was a replica from the start, and is trusted
  // These two change only while a thread has the connection. They are atomic so that a fork copies
  // them whole.
  std::atomic<uint64_t> changes_ = 0;  // the highest count of changes seen so far
  std::atomic<bool> set_back_ = false;
};

}  // namespace tamis::internal
