// A BloomFilter held in one plain string of a Redis server (6.2 or later), for many processes to
// share. Link tamis::redis. docs/filters.md has recipes.
#pragma once

#include "tamis/require_cxx20.h"

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tamis/bloom_filter.h"
#include "tamis/status.h"

namespace tamis {

// A Redis string holds 2^32 bits, and the filter's parameters need some.
inline constexpr uint64_t kMaxRedisBloomBits = (uint64_t{1} << 32) - 1024;

namespace internal {
class RedisClient;
}  // namespace internal

struct RedisOptions {
  // Parses redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE][?NAME=VALUE&...], with %XX escapes. The
  // names are key, connect_timeout_ms, timeout_ms and trust_restarts. No message repeats the
  // password.
  static Result<RedisOptions> FromUrl(std::string_view url);

  std::string host = "127.0.0.1";
  uint16_t port = 6379;
  std::string user = {};      // empty for the default user
  std::string password = {};  // empty for none
  uint32_t database = 0;
  std::string key = "tamis:filter";
  // Both time-outs are from 1 ms to a day. A call fails when `timeout` passes without another KiB
  // being sent or received. Looking up the host's name may take the sum of the two.
  std::chrono::milliseconds connect_timeout{2000};
  std::chrono::milliseconds timeout{5000};
  // A server that restarted, or a replica, may lack the latest keys, so its filter is refused. Set
  // this to accept it, but only if the server cannot have lost a write, as with "appendfsync
  // always". A server that becomes a replica after Open or Push is refused even so.
  bool trust_restarts = false;
};

// Whatever could make "no" a wrong answer is an error:
//
//   kIoError     the server is unreachable, too slow, or refuses the command. The next call
//                connects again. An Add or a Push that failed so may be applied all the same.
//   kNotFound    the key is missing: deleted, evicted, expired or never pushed.
//   kConflict    the filter was replaced, or the server has restarted since the push or is no
//                longer the primary.
//   kCorruption  the key holds something else, part of a filter, or an older copy than was seen.
//
// No call but Push creates the key. Open again to use a filter that has replaced this one.
//
// Any number of threads may call at once, and take turns on one connection. If the server stops
// answering, those that wait fail together. The child of a fork makes its own connection. An object
// that was moved from may only be assigned or destroyed.
class RedisBloomFilter {
 public:
  // A key that holds anything but a filter is never replaced.
  enum class IfExists : uint8_t { kFail, kReplace };

  // Stores a copy of `filter` atomically, and opens it. The filter must not be one that grows, or
  // have more than kMaxRedisBloomBits bits. Returns StatusCode::kConflict if the key already holds
  // a filter and `if_exists` is kFail.
  static Result<RedisBloomFilter> Push(const BloomFilter& filter, const RedisOptions& options,
                                       IfExists if_exists = IfExists::kFail);
  // Opens a filter that was pushed earlier. Its size and hash count come from the server.
  static Result<RedisBloomFilter> Open(const RedisOptions& options);

  RedisBloomFilter(RedisBloomFilter&&) noexcept;
  RedisBloomFilter& operator=(RedisBloomFilter&&) noexcept;
  ~RedisBloomFilter();

  // These give the same answers as the calls of BloomFilter. Each takes one round trip, even for a
  // batch. An add is atomic for each key, so if several callers add the same key at once, at most
  // one is told that it is new.
  Result<bool> Add(BloomKey key);
  Result<bool> Add(std::string_view key) { return Add(BloomKey(key)); }
  Result<bool> Add(internal::BloomNumber auto key) { return Add(BloomKey(key)); }

  Result<bool> MayContain(BloomKey key) const;
  Result<bool> MayContain(std::string_view key) const { return MayContain(BloomKey(key)); }
  Result<bool> MayContain(internal::BloomNumber auto key) const {
    return MayContain(BloomKey(key));
  }

  Result<std::vector<bool>> MultiAdd(std::span<const BloomKey> keys);
  Result<std::vector<bool>> MultiAdd(const internal::BloomKeyRange auto& keys) {
    return MultiAdd(std::span<const BloomKey>(internal::HashAll(keys)));
  }
  Result<std::vector<bool>> MultiMayContain(std::span<const BloomKey> keys) const;
  Result<std::vector<bool>> MultiMayContain(const internal::BloomKeyRange auto& keys) const {
    return MultiMayContain(std::span<const BloomKey>(internal::HashAll(keys)));
  }

  // Returns a local copy of the filter as it is now.
  Result<BloomFilter> Pull() const;

 private:
  explicit RedisBloomFilter(std::unique_ptr<internal::RedisClient> client);

  std::unique_ptr<internal::RedisClient> client_;
};

}  // namespace tamis
