#include "tamis/transaction.h"

#include <utility>

#include "db/api/transaction_state.h"
#include "util/error.h"

namespace tamis {

using internal::TransactionState;

namespace {

using Ttl = std::optional<std::chrono::milliseconds>;

// A transaction that was moved from has no state.
Status MovedFrom() {
  return internal::Error(StatusCode::kClosed, "the transaction was moved from");
}

Result<bool> ReadIn(TransactionState* state, const Family& family,
                    const internal::LookupRequest& request, const ReadOptions& options) {
  if (state == nullptr) return MovedFrom();
  return state->Read(family, request, options);
}

WriteBatch* BatchIn(TransactionState* state, const Family& family) {
  return state != nullptr ? state->BatchFor(family) : nullptr;
}

}  // namespace

Transaction::Transaction(std::shared_ptr<TransactionState> state) : state_(std::move(state)) {}
Transaction::Transaction(Transaction&& other) noexcept = default;

Transaction& Transaction::operator=(Transaction&& other) noexcept {
  Transaction replaced(std::move(other));
  std::swap(state_, replaced.state_);
  return *this;
}

Transaction::~Transaction() {
  if (state_ != nullptr) state_->End();
}

const Family& Transaction::default_family() const {
  static const Family none;
  return state_ != nullptr ? state_->default_family() : none;
}

Status Transaction::status() const { return state_ != nullptr ? state_->status() : MovedFrom(); }

Status Transaction::Commit(const WriteOptions& options) {
  if (state_ == nullptr) return MovedFrom();
  if (!state_->managed()) return state_->Commit(options);
  return state_->Spoil(
      internal::InvalidArgument("the function of Db::Transact must leave the commit to that call"));
}

Result<std::optional<std::string>> Transaction::Get(const Family& family, std::string_view key,
                                                    const ReadOptions& options) {
  std::string value;
  TAMIS_ASSIGN_OR_RETURN(const bool found, GetInto(family, key, value, options));
  return found ? std::optional(std::move(value)) : std::nullopt;
}

Result<bool> Transaction::GetInto(const Family& family, std::string_view key, std::string& value,
                                  const ReadOptions& options) {
  return ReadIn(state_.get(), family, {.key = key, .value = &value}, options);
}

Result<std::optional<TimedValue>> Transaction::GetWithTtl(const Family& family,
                                                          std::string_view key,
                                                          const ReadOptions& options) {
  TimedValue timed;
  TAMIS_ASSIGN_OR_RETURN(const bool found,
                         ReadIn(state_.get(), family,
                                {.key = key, .value = &timed.value, .ttl = &timed.ttl}, options));
  return found ? std::optional(std::move(timed)) : std::nullopt;
}

Result<bool> Transaction::Contains(const Family& family, std::string_view key,
                                   const ReadOptions& options) {
  return ReadIn(state_.get(), family, {.key = key}, options);
}

Result<bool> Transaction::MayContain(const Family& family, std::string_view key,
                                     const ReadOptions& options) {
  return ReadIn(state_.get(), family, {.key = key, .filters_only = true}, options);
}

Result<std::vector<std::optional<std::string>>> Transaction::MultiGet(
    const Family& family, std::span<const std::string_view> keys, const ReadOptions& options) {
  TAMIS_RETURN_IF_ERROR(status());
  std::vector<std::optional<std::string>> values(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    TAMIS_ASSIGN_OR_RETURN(values[i], Get(family, keys[i], options));
  }
  return values;
}

Iterator Transaction::NewIterator(const Family& family, const KeyRange& range,
                                  const ReadOptions& options) {
  if (state_ == nullptr) return TransactionState::FailedIterator(MovedFrom());
  return state_->NewIterator(family, range, options);
}

void Transaction::Put(const Family& family, std::string_view key, std::string_view value, Ttl ttl) {
  if (WriteBatch* batch = BatchIn(state_.get(), family)) batch->Put(family, key, value, ttl);
}

void Transaction::Delete(const Family& family, std::string_view key) {
  if (WriteBatch* batch = BatchIn(state_.get(), family)) batch->Delete(family, key);
}

void Transaction::DeleteRange(const Family& family, const KeyRange& range) {
  if (WriteBatch* batch = BatchIn(state_.get(), family)) batch->DeleteRange(family, range);
}

void Transaction::DeleteAll(const Family& family) {
  if (WriteBatch* batch = BatchIn(state_.get(), family)) batch->DeleteAll(family);
}

void Transaction::Increment(const Family& family, std::string_view key, int64_t by, Ttl ttl) {
  if (WriteBatch* batch = BatchIn(state_.get(), family)) batch->Increment(family, key, by, ttl);
}

Result<std::optional<std::string>> Transaction::Get(std::string_view key,
                                                    const ReadOptions& options) {
  return Get(default_family(), key, options);
}

Result<bool> Transaction::GetInto(std::string_view key, std::string& value,
                                  const ReadOptions& options) {
  return GetInto(default_family(), key, value, options);
}

Result<std::optional<TimedValue>> Transaction::GetWithTtl(std::string_view key,
                                                          const ReadOptions& options) {
  return GetWithTtl(default_family(), key, options);
}

Result<bool> Transaction::Contains(std::string_view key, const ReadOptions& options) {
  return Contains(default_family(), key, options);
}

Result<bool> Transaction::MayContain(std::string_view key, const ReadOptions& options) {
  return MayContain(default_family(), key, options);
}

Result<std::vector<std::optional<std::string>>> Transaction::MultiGet(
    std::span<const std::string_view> keys, const ReadOptions& options) {
  return MultiGet(default_family(), keys, options);
}

Iterator Transaction::NewIterator(const KeyRange& range, const ReadOptions& options) {
  return NewIterator(default_family(), range, options);
}

// These do not name the default family to the batch, which would then keep a handle of it.
void Transaction::Put(std::string_view key, std::string_view value, Ttl ttl) {
  if (WriteBatch* batch = BatchIn(state_.get(), default_family())) batch->Put(key, value, ttl);
}

void Transaction::Delete(std::string_view key) {
  if (WriteBatch* batch = BatchIn(state_.get(), default_family())) batch->Delete(key);
}

void Transaction::DeleteRange(const KeyRange& range) { DeleteRange(default_family(), range); }

void Transaction::DeleteAll() { DeleteAll(default_family()); }

void Transaction::Increment(std::string_view key, int64_t by, Ttl ttl) {
  if (WriteBatch* batch = BatchIn(state_.get(), default_family())) batch->Increment(key, by, ttl);
}

}  // namespace tamis
