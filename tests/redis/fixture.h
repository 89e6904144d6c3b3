// What the tests of RedisBloomFilter share.
#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <cstddef>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "tamis/redis_bloom_filter.h"
#include "tests/redis/redis_server.h"
#include "tests/support/assertions.h"

namespace tamis::test {

inline constexpr auto kReplace = RedisBloomFilter::IfExists::kReplace;

inline std::vector<int> Numbers(int first, size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

// For a call with a short time-out, which may also run out on a busy machine.
auto Patiently(const auto& call, int most_tries = 500) {
  for (int tries = 1;; ++tries) {
    if (auto result = call(); result.ok() || tries == most_tries) return Must(std::move(result));
  }
}

class RedisFixture : public testing::Test {
 protected:
  RedisFixture() {
    options_.timeout = options_.connect_timeout = std::chrono::minutes(2);
    local_.Add("ada");
  }

  RedisBloomFilter Push() const { return Must(RedisBloomFilter::Push(local_, options_, kReplace)); }

  RedisServer server_;
  RedisOptions options_ = server_.options();
  const std::string key_ = options_.key;
  BloomFilter local_ = Must(BloomFilter::Create(1000, 1e-6));
};

}  // namespace tamis::test
