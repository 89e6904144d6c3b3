// A filter as a Redis string. docs/formats.md describes the bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "filter/shape.h"
#include "tamis/status.h"

namespace tamis::internal {

// A tag is a number of 48 bits, most significant first. BITFIELD reads one as "u48", and a script
// can hold it in a double.
inline constexpr size_t kRedisTagSize = 6;
inline constexpr uint64_t kRedisTagMask = (uint64_t{1} << 48) - 1;

// The string is this header, the lines, and the id again. Zeros are no id, so a key that is missing
// or cut short shows in the same command that reads a key's bits.
struct RedisHeader {
  static constexpr std::string_view kMagic = "TamisRF\n";
  static constexpr size_t kSize = 64;
  static constexpr size_t kIdOffset = 12;
  static constexpr size_t kChangesOffset = kSize - kRedisTagSize;

  // `bytes` begin with a header. An error's message does not say whose.
  static Result<RedisHeader> Decode(std::string_view bytes);
  std::string Encode() const;

  uint64_t trailer_offset() const { return kSize + shape.bytes(); }
  uint64_t string_size() const { return trailer_offset() + kRedisTagSize; }

  uint64_t id = 0;      // a tag, drawn at each push
  uint64_t server = 0;  // a tag, made from the run_id of the server that it was pushed to
  BloomShape shape = {};
  double rate = 0;
  uint64_t changes = 0;  // a tag, which counts the commands that have set a bit
};

void PutRedisTag(std::string& out, uint64_t tag);
uint64_t GetRedisTag(std::string_view bytes);

}  // namespace tamis::internal
