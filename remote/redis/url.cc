#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "tamis/redis_bloom_filter.h"
#include "util/error.h"

namespace tamis {
namespace internal {
namespace {

// A badly escaped password can turn up in any part of the URL, so no message quotes a part.
Status BadUrl(std::string_view why) { return InvalidArgument("bad Redis URL: ", why); }

// Shortens `text` to what comes before the first `mark`, and returns what comes after.
std::optional<std::string_view> CutAt(std::string_view& text, char mark) {
  const size_t place = text.find(mark);
  if (place == std::string_view::npos) return std::nullopt;
  const std::string_view rest = text.substr(place + 1);
  text = text.substr(0, place);
  return rest;
}

template <class T>
std::optional<T> ParseDigits(std::string_view text, int base = 10) {
  T number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

Result<std::string> Unescape(std::string_view text) {
  std::string bytes;
  while (const std::optional<std::string_view> rest = CutAt(text, '%')) {
    const std::optional<uint8_t> byte = ParseDigits<uint8_t>(rest->substr(0, 2), 16);
    if (rest->size() < 2 || !byte) return BadUrl("% needs two hex digits; for % itself write %25");
    bytes.append(text).push_back(static_cast<char>(*byte));
    text = rest->substr(2);
  }
  return bytes.append(text);
}

Status ParseAuthority(std::string_view text, RedisOptions& options) {
  if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
    std::string_view user = text.substr(0, at);
    const std::optional<std::string_view> password = CutAt(user, ':');
    // A word with no colon before the @ is a password, as it is to redis-cli.
    TAMIS_ASSIGN_OR_RETURN(options.user, Unescape(password ? user : ""));
    TAMIS_ASSIGN_OR_RETURN(options.password, Unescape(password.value_or(user)));
    text.remove_prefix(at + 1);
  }
  std::optional<std::string_view> port;
  if (text.starts_with('[')) {
    text.remove_prefix(1);
    std::optional<std::string_view> rest = CutAt(text, ']');
    if (rest) port = CutAt(*rest, ':');
    if (!rest || !rest->empty()) return BadUrl("write an IPv6 address as in [::1]:6379");
  } else {
    port = CutAt(text, ':');
  }
  if (text.empty()) return BadUrl("it names no host");
  options.host = text;
  if (port) options.port = ParseDigits<uint16_t>(*port).value_or(0);
  return options.port > 0 ? Status() : BadUrl("the port must be from 1 to 65535");
}

Status ParseSetting(std::string_view name, RedisOptions& options) {
  const std::string_view value = CutAt(name, '=').value_or("");
  const std::optional<uint32_t> number = ParseDigits<uint32_t>(value);
  if (name == "key") {
    TAMIS_ASSIGN_OR_RETURN(options.key, Unescape(value));
    if (options.key.empty()) return BadUrl("the key is empty");
  } else if (name == "timeout_ms" || name == "connect_timeout_ms") {
    if (!number) return BadUrl("a time-out is a whole number of milliseconds");
    (name == "timeout_ms" ? options.timeout : options.connect_timeout) =
        std::chrono::milliseconds(*number);
  } else if (name == "trust_restarts") {
    if (!number || *number > 1) return BadUrl("trust_restarts is 0 or 1");
    options.trust_restarts = *number == 1;
  } else {
    return BadUrl("after ? come only key, timeout_ms, connect_timeout_ms and trust_restarts");
  }
  return {};
}

}  // namespace
}  // namespace internal

Result<RedisOptions> RedisOptions::FromUrl(std::string_view url) {
  constexpr std::string_view kScheme = "redis://";
  if (url.starts_with("rediss://")) return internal::BadUrl("TLS (rediss://) is not supported");
  if (!url.starts_with(kScheme)) return internal::BadUrl("it must begin with redis://");
  url.remove_prefix(kScheme.size());
  if (url.find('@', url.find_first_of("/?")) != std::string_view::npos) {
    return internal::BadUrl("write / and ? in a password as %2F and %3F, and @ in a key as %40");
  }
  std::optional<std::string_view> query = internal::CutAt(url, '?');
  const std::string_view database = internal::CutAt(url, '/').value_or("");

  RedisOptions options;
  TAMIS_RETURN_IF_ERROR(internal::ParseAuthority(url, options));
  if (!database.empty()) {
    const std::optional<uint32_t> number = internal::ParseDigits<uint32_t>(database);
    if (!number) return internal::BadUrl("the database is a number; name the key with ?key=NAME");
    options.database = *number;
  }
  while (query && !query->empty()) {
    std::string_view setting = *query;
    query = internal::CutAt(setting, '&');
    TAMIS_RETURN_IF_ERROR(internal::ParseSetting(setting, options));
  }
  return options;
}

}  // namespace tamis
