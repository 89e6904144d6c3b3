#include "tamis/write_batch.h"

#include <algorithm>
#include <utility>

#include "db/commit/operations.h"
#include "db/store/limits.h"
#include "db/tree/family_state.h"
#include "util/error.h"

namespace tamis {

using internal::Operation;

WriteBatch::WriteBatch(WriteBatch&& other) noexcept { *this = std::move(other); }

WriteBatch& WriteBatch::operator=(WriteBatch&& other) noexcept {
  writes_ = std::exchange(other.writes_, {});
  conditions_ = std::exchange(other.conditions_, {});
  families_ = std::exchange(other.families_, {});
  uses_default_ = std::exchange(other.uses_default_, false);
  has_ttl_ = std::exchange(other.has_ttl_, false);
  write_count_ = std::exchange(other.write_count_, 0);
  count_ = std::exchange(other.count_, 0);
  byte_size_ = std::exchange(other.byte_size_, 0);
  status_ = std::exchange(other.status_, {});
  return *this;
}

void WriteBatch::Put(const Family& family, std::string_view key, std::string_view value,
                     std::optional<std::chrono::milliseconds> ttl) {
  AddWrite(&family, internal::PutOperation(key, value, ttl));
}

void WriteBatch::Delete(const Family& family, std::string_view key) {
  AddWrite(&family, internal::DeleteOperation(key));
}

void WriteBatch::DeleteRange(const Family& family, const KeyRange& range) {
  AddWrite(&family, internal::DeleteRangeOperation(range));
}

void WriteBatch::DeleteAll(const Family& family) { AddWrite(&family, internal::ClearOperation()); }

void WriteBatch::Expect(const Family& family, std::string_view key,
                        std::optional<std::string_view> value) {
  Add(&family, internal::Condition(key, value), conditions_);
}

void WriteBatch::Put(std::string_view key, std::string_view value,
                     std::optional<std::chrono::milliseconds> ttl) {
  AddWrite(nullptr, internal::PutOperation(key, value, ttl));
}

void WriteBatch::Delete(std::string_view key) { AddWrite(nullptr, internal::DeleteOperation(key)); }

void WriteBatch::DeleteRange(const KeyRange& range) {
  AddWrite(nullptr, internal::DeleteRangeOperation(range));
}

void WriteBatch::DeleteAll() { AddWrite(nullptr, internal::ClearOperation()); }

void WriteBatch::Expect(std::string_view key, std::optional<std::string_view> value) {
  Add(nullptr, internal::Condition(key, value), conditions_);
}

void WriteBatch::Clear() {
  writes_.clear();
  conditions_.clear();
  families_.clear();
  uses_default_ = has_ttl_ = false;
  write_count_ = count_ = byte_size_ = 0;
  status_ = {};
}

void WriteBatch::AddWrite(const Family* family, const Result<Operation>& operation) {
  Add(family, operation, writes_);
  if (!status_.ok()) return;
  ++write_count_;
  has_ttl_ |= operation->kind == Operation::Kind::kExpiringPut;
}

// A null `family` is the default one of whichever database takes the batch.
void WriteBatch::Add(const Family* family, const Result<Operation>& operation, std::string& out) {
  if (status_.ok()) status_ = operation.status();
  if (!status_.ok()) return;
  const size_t size = byte_size_ + operation->key.size() + operation->value.size();
  if (size > kMaxBatchSize) {
    status_ = internal::TooLarge("a batch", size, kMaxBatchSize);
  } else if (count_ == kMaxBatchCount) {
    status_ = internal::InvalidArgument("a batch is too long; it may have from 0 to ",
                                        kMaxBatchCount, " operations");
  } else if (family != nullptr && family->state_ == nullptr) {
    status_ = internal::Closed();
  }
  if (!status_.ok()) return;

  Operation named = *operation;
  if (family != nullptr) {
    named.family = family->state_->id();
    if (std::ranges::find(families_, family->state_, &Family::state_) == families_.end())
      families_.push_back(*family);
  }
  AppendOperation(out, named);
  uses_default_ |= family == nullptr;
  ++count_;
  byte_size_ = size;
}

}  // namespace tamis
