#include "remote/redis/stored_filter.h"

#include "tamis/redis_bloom_filter.h"
#include "util/coding.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

constexpr uint32_t kRedisFormatVersion = 1;
constexpr size_t kCheckedSize = 48;

uint64_t HeaderCheck(std::string_view bytes) {
  return BloomKey(bytes.substr(0, kCheckedSize)).hash();
}

}  // namespace

void PutRedisTag(std::string& out, uint64_t tag) {
  for (size_t byte = kRedisTagSize; byte-- > 0;) out.push_back(static_cast<char>(tag >> 8 * byte));
}

uint64_t GetRedisTag(std::string_view bytes) {
  uint64_t tag = 0;
  for (const char byte : bytes.substr(0, kRedisTagSize)) {
    tag = tag << 8 | static_cast<uint8_t>(byte);
  }
  return tag;
}

std::string RedisHeader::Encode() const {
  std::string bytes(kMagic);
  PutFixed(bytes, kRedisFormatVersion);
  PutRedisTag(bytes, id);
  PutRedisTag(bytes, server);
  PutFixed(bytes, shape.line_count);
  PutFixed(bytes, shape.hash_count);
  PutFixed(bytes, shape.capacity);
  PutFixed(bytes, rate);
  PutFixed(bytes, HeaderCheck(bytes));
  bytes.resize(kChangesOffset);
  PutRedisTag(bytes, changes);
  return bytes;
}

Result<RedisHeader> RedisHeader::Decode(std::string_view bytes) {
  Decoder decoder(bytes);
  if (decoder.Bytes(kMagic.size()) != kMagic) {
    return Error(StatusCode::kCorruption, "it is not a Tamis filter");
  }
  const auto version = decoder.Fixed<uint32_t>();
  RedisHeader header{.id = GetRedisTag(decoder.Bytes(kRedisTagSize)),
                     .server = GetRedisTag(decoder.Bytes(kRedisTagSize)),
                     .shape = {.line_count = decoder.Fixed<uint32_t>(),
                               .hash_count = decoder.Fixed<uint32_t>(),
                               .capacity = decoder.Fixed<uint64_t>()},
                     .rate = decoder.Fixed<double>()};
  const bool intact = bytes.size() >= kSize && decoder.Fixed<uint64_t>() == HeaderCheck(bytes);
  if (intact && version != kRedisFormatVersion) {
    return Error(StatusCode::kUnsupportedVersion, "filter format ", version,
                 " needs a later release of Tamis");
  }
  if (!intact || header.id == 0 || !header.shape.valid() ||
      header.shape.bits() > kMaxRedisBloomBits || !IsBloomRate(header.rate)) {
    return Error(StatusCode::kCorruption, "the filter's header is damaged");
  }
  header.changes = GetRedisTag(bytes.substr(kChangesOffset));
  return header;
}

}  // namespace tamis::internal
