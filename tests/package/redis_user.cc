// A program outside the project that links the Redis filter. Its push is refused before any
// connection is made.
#include <tamis/redis_bloom_filter.h>

int main() {
  const tamis::BloomFilter grows = tamis::BloomFilter::CreateGrowing(10, 0.01).value();
  const tamis::Status status = tamis::RedisBloomFilter::Push(grows, {.port = 0}).status();
  return status.code() == tamis::StatusCode::kInvalidArgument ? 0 : 1;
}
