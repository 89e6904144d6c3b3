// The payload of a log record, which is also how a WriteBatch keeps its operations.
//
//   operation: u8 kind | varint family id | string key | [string value, for a put]
//
// Each operation takes the next sequence, starting with the record's number.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "table/row.h"
#include "tamis/options.h"
#include "util/coding.h"

namespace tamis::internal {

inline constexpr uint32_t kDefaultFamilyId = 0;

struct Operation {
  // A put if there is a value, else a delete.
  static Operation Of(uint32_t family, std::string_view key,
                      std::optional<std::string_view> value) {
    return {value ? RowKind::kPut : RowKind::kDelete, family, key,
            value.value_or(std::string_view())};
  }

  RowKind kind = RowKind::kPut;
  uint32_t family = kDefaultFamilyId;
  std::string_view key;
  std::string_view value;
};

inline size_t MaxEncodedSize(const Operation& operation) {
  return operation.key.size() + operation.value.size() + 16;
}

// Returns the end.
inline char* Encode(const Operation& operation, char* out) {
  *out++ = static_cast<char>(operation.kind);
  out = StoreVarint(StoreVarint(out, operation.family), operation.key.size());
  out = std::ranges::copy(operation.key, out).out;
  if (operation.kind != RowKind::kPut) return out;
  return std::ranges::copy(operation.value, StoreVarint(out, operation.value.size())).out;
}

// Fails the decoder if the operation is malformed.
inline Operation DecodeOperation(Decoder& in) {
  Operation operation;
  operation.kind = static_cast<RowKind>(in.VarintUpTo(static_cast<uint8_t>(RowKind::kPut)));
  operation.family = in.VarintUpTo(UINT32_MAX);
  operation.key = in.Bytes(in.VarintUpTo(kMaxKeySize));
  if (operation.kind == RowKind::kPut) operation.value = in.Bytes(in.VarintUpTo(kMaxValueSize));
  return operation;
}

}  // namespace tamis::internal
