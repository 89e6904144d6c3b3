// The payload of a log record, which is also how a WriteBatch keeps its operations.
//
//   operation: u8 kind | varint family id | string key | [string value] | [varint expiry]
//
// Each operation takes the next sequence, starting with the record's number.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "db/store/edit.h"
#include "table/row.h"
#include "tamis/options.h"
#include "util/coding.h"

namespace tamis::internal {

struct Operation {
  enum class Kind : uint8_t {
    kDelete = 0,
    kPut = 1,
    kExpiringPut = 2,
    kDeleteRange = 3,  // the value is the end
    kDeleteFrom = 4,
    kLoad = 5,  // It only takes a sequence, which the manifest gives to a bulk load
  };

  bool has_value() const { return kind >= Kind::kPut && kind <= Kind::kDeleteRange; }
  bool names_one_key() const { return kind <= Kind::kExpiringPut; }

  Kind kind = Kind::kPut;
  std::string_view key;
  std::string_view value = {};
  uint64_t expiry = 0;  // Until the write is made, this holds the TTL.
  uint32_t family = kDefaultFamilyId;
};

inline size_t MaxEncodedSize(const Operation& operation) {
  return operation.key.size() + operation.value.size() + 16 + kMaxVarintSize;
}

// Returns the end of what it wrote.
inline char* Encode(const Operation& operation, char* out) {
  *out++ = static_cast<char>(operation.kind);
  out = StoreVarint(StoreVarint(out, operation.family), operation.key.size());
  out = StoreBytes(out, operation.key);
  if (!operation.has_value()) return out;
  out = StoreBytes(StoreVarint(out, operation.value.size()), operation.value);
  return operation.kind == Operation::Kind::kExpiringPut ? StoreVarint(out, operation.expiry) : out;
}

inline void AppendOperation(std::string& out, const Operation& operation) {
  const size_t before = out.size();
  out.resize(before + MaxEncodedSize(operation));
  out.resize(static_cast<size_t>(Encode(operation, out.data() + before) - out.data()));
}

// Fails the decoder if the operation is malformed.
[[gnu::always_inline]] inline Operation DecodeOperation(Decoder& in) {
  Operation operation;
  operation.kind =
      static_cast<Operation::Kind>(in.VarintUpTo(static_cast<uint8_t>(Operation::Kind::kLoad)));
  operation.family = in.VarintUpTo(UINT32_MAX);
  operation.key = in.Bytes(in.VarintUpTo(kMaxKeySize));
  if (operation.has_value()) operation.value = in.Bytes(in.VarintUpTo(kMaxValueSize));
  if (operation.kind == Operation::Kind::kExpiringPut) operation.expiry = in.Varint();
  return operation;
}

// Returns the row that an operation on one key writes.
inline Row RowOf(const Operation& operation, Sequence sequence) {
  return {operation.key, operation.value, sequence, operation.expiry,
          operation.has_value() ? RowKind::kPut : RowKind::kDelete};
}

}  // namespace tamis::internal
