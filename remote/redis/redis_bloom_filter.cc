#include "tamis/redis_bloom_filter.h"

#include <utility>

#include "remote/redis/client.h"
#include "util/error.h"

namespace tamis {
namespace {

Result<bool> OnlyAnswer(const Result<std::vector<bool>>& answers) {
  if (!answers.ok()) return answers.status();
  return answers->front();
}

}  // namespace

RedisBloomFilter::RedisBloomFilter(std::unique_ptr<internal::RedisClient> client)
    : client_(std::move(client)) {}
RedisBloomFilter::RedisBloomFilter(RedisBloomFilter&&) noexcept = default;
RedisBloomFilter& RedisBloomFilter::operator=(RedisBloomFilter&&) noexcept = default;
RedisBloomFilter::~RedisBloomFilter() = default;

Result<RedisBloomFilter> RedisBloomFilter::Push(const BloomFilter& filter,
                                                const RedisOptions& options, IfExists if_exists) {
  auto client = std::make_unique<internal::RedisClient>(options);
  TAMIS_RETURN_IF_ERROR(client->Push(
      filter.Info(), [&filter](std::string& bytes) { filter.AppendBits(bytes); }, if_exists));
  return RedisBloomFilter(std::move(client));
}

Result<RedisBloomFilter> RedisBloomFilter::Open(const RedisOptions& options) {
  auto client = std::make_unique<internal::RedisClient>(options);
  TAMIS_RETURN_IF_ERROR(client->Open());
  return RedisBloomFilter(std::move(client));
}

Result<bool> RedisBloomFilter::Add(BloomKey key) { return OnlyAnswer(client_->Add({&key, 1})); }

Result<bool> RedisBloomFilter::MayContain(BloomKey key) const {
  return OnlyAnswer(client_->MayContain({&key, 1}));
}

Result<std::vector<bool>> RedisBloomFilter::MultiAdd(std::span<const BloomKey> keys) {
  return client_->Add(keys);
}

Result<std::vector<bool>> RedisBloomFilter::MultiMayContain(std::span<const BloomKey> keys) const {
  return client_->MayContain(keys);
}

Result<BloomFilter> RedisBloomFilter::Pull() const { return client_->Pull(BloomFilter::FromBits); }

}  // namespace tamis
