#include <cstdlib>
#include <utility>

#include "tamis/redis_bloom_filter.h"
#include "tools/commands/filter/place.h"
#include "tools/common/program.h"

namespace tamis::tools {

#ifdef TAMIS_HAS_REDIS

namespace {

RedisOptions RedisOptionsOf(const std::string& url) {
  RedisOptions options = Unwrap(RedisOptions::FromUrl(url));
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment
  const char* const password = std::getenv("TAMIS_REDIS_PASSWORD");
  if (options.password.empty() && password != nullptr) options.password = password;
  return options;
}

class FilterInRedis final : public OpenedFilter {
 public:
  explicit FilterInRedis(RedisBloomFilter filter) : filter_(std::move(filter)) {}

  std::vector<bool> Add(std::span<const BloomKey> keys) override {
    return Unwrap(filter_.MultiAdd(keys));
  }
  std::vector<bool> MayContain(std::span<const BloomKey> keys) const override {
    return Unwrap(filter_.MultiMayContain(keys));
  }
  std::optional<BloomFilterInfo> Commit() override { return std::nullopt; }

 private:
  RedisBloomFilter filter_;
};

}  // namespace

std::unique_ptr<OpenedFilter> OpenRedisFilter(const std::string& url) {
  return std::make_unique<FilterInRedis>(Unwrap(RedisBloomFilter::Open(RedisOptionsOf(url))));
}

BloomFilter PullFilter(const std::string& url) {
  return Unwrap(Unwrap(RedisBloomFilter::Open(RedisOptionsOf(url))).Pull());
}

void PushFilter(const BloomFilter& filter, const std::string& url, bool replace) {
  using IfExists = RedisBloomFilter::IfExists;
  Unwrap(RedisBloomFilter::Push(filter, RedisOptionsOf(url),
                                replace ? IfExists::kReplace : IfExists::kFail));
}

#else

constexpr const char* kNoRedis = "this tamis was built without hiredis, so it cannot use Redis";

std::unique_ptr<OpenedFilter> OpenRedisFilter(const std::string&) { throw Failure(kNoRedis); }
BloomFilter PullFilter(const std::string&) { throw Failure(kNoRedis); }
void PushFilter(const BloomFilter&, const std::string&, bool) { throw Failure(kNoRedis); }

#endif

}  // namespace tamis::tools
