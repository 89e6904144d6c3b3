// How a filter is stored in a Redis string. docs/formats.md describes the bytes.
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

// The string holds this header, the filter's lines, and the id again. Redis reads missing bytes as
// zeros and an id is never zero, so the command that reads a key's bits also reveals a string that
// is missing or cut short.
struct RedisHeader {
  static constexpr std::string_view kMagic = "TamisRF\n";
  static constexpr size_t kSize = 64;
  static constexpr size_t kIdOffset = 12;
  static constexpr size_t kChangesOffset = kSize - kRedisTagSize;

  // Decodes the header at the start of `bytes`. An error's message names no server or key.
  static Result<RedisHeader> Decode(std::string_view bytes);
  std::string Encode() const;

  uint64_t trailer_offset() const { return kSize + shape.bytes(); }
  uint64_t string_size() const { return trailer_offset() + kRedisTagSize; }

  uint64_t id = 0;      // a tag, chosen at random by each push
  uint64_t server = 0;  // a tag, made from the run_id of the server that it was pushed to
  BloomShape shape = {};
  double rate = 0;
  uint64_t changes = 0;  // a tag, which counts the commands that have set a bit
};

void PutRedisTag(std::string& out, uint64_t tag);
uint64_t GetRedisTag(std::string_view bytes);

}  // namespace tamis::internal
