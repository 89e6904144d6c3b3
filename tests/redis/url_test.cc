#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>
#include <utility>

#include "tamis/redis_bloom_filter.h"
#include "tests/support/assertions.h"

namespace tamis::test {
namespace {

TEST(RedisUrl, HasEveryOption) {
  const RedisOptions options = Must(RedisOptions::FromUrl(
      "redis://ada:p%2Fa:s@s@[::1]:7000/3?key=a%26b&timeout_ms=5&connect_timeout_ms=6&"
      "trust_restarts=1"));
  EXPECT_EQ(options.user, "ada");
  EXPECT_EQ(options.password, "p/a:s@s");
  EXPECT_EQ(options.host, "::1");
  EXPECT_EQ(options.port, 7000);
  EXPECT_EQ(options.database, 3U);
  EXPECT_EQ(options.key, "a&b");
  EXPECT_EQ(options.timeout.count(), 5);
  EXPECT_EQ(options.connect_timeout.count(), 6);
  EXPECT_TRUE(options.trust_restarts);
}

TEST(RedisUrl, MayLeavePartsOut) {
  for (const std::string_view url : {"redis://:secret@cache", "redis://secret@cache/?"}) {
    const RedisOptions options = Must(RedisOptions::FromUrl(url));
    EXPECT_EQ(options.user, "");
    EXPECT_EQ(options.password, "secret");
    EXPECT_EQ(options.host, "cache");
    EXPECT_EQ(options.port, 6379);
    EXPECT_EQ(options.key, "tamis:filter");
  }
}

TEST(RedisUrl, AMistakeIsNamedWithoutThePassword) {
  for (const auto& [url, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"http://:secret@h", "begin with redis://"},
           {"rediss://:secret@h", "TLS"},
           {"redis://:secret@", "no host"},
           {"redis://:secret@h:65536", "1 to 65535"},
           {"redis://:secret@h:", "1 to 65535"},
           {"redis://:secret@[::1", "IPv6"},
           {"redis://:secret%@h", "%25"},
           {"redis://u:12/secret@h", "%2F"},
           {"redis://u:12?secret@h", "%3F"},
           {"redis://:secret@h/names", "?key="},
           {"redis://:secret@h?key=", "empty"},
           {"redis://:secret@h?timeout_ms=1s", "milliseconds"},
           {"redis://:secret@h?trust_restarts=yes", "0 or 1"},
           {"redis://h?password=secret", "only key"}}) {
    const Status status = RedisOptions::FromUrl(url).status();
    EXPECT_ERROR(status, StatusCode::kInvalidArgument, {cause});
    EXPECT_EQ(status.message().find("secret"), std::string::npos) << url;
  }
}

}  // namespace
}  // namespace tamis::test
