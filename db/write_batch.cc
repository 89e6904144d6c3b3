#include "tamis/write_batch.h"

#include <algorithm>
#include <utility>

#include "db/limits.h"
#include "db/log/batch_format.h"
#include "db/version/family_state.h"
#include "util/error.h"

namespace tamis {

WriteBatch::WriteBatch(WriteBatch&& other) noexcept { *this = std::move(other); }

WriteBatch& WriteBatch::operator=(WriteBatch&& other) noexcept {
  encoded_ = std::exchange(other.encoded_, {});
  families_ = std::exchange(other.families_, {});
  uses_default_ = std::exchange(other.uses_default_, false);
  count_ = std::exchange(other.count_, 0);
  byte_size_ = std::exchange(other.byte_size_, 0);
  status_ = std::exchange(other.status_, {});
  return *this;
}

void WriteBatch::Put(std::string_view key, std::string_view value) { Add(nullptr, key, value); }
void WriteBatch::Delete(std::string_view key) { Add(nullptr, key, std::nullopt); }
void WriteBatch::Put(const Family& family, std::string_view key, std::string_view value) {
  Add(&family, key, value);
}
void WriteBatch::Delete(const Family& family, std::string_view key) {
  Add(&family, key, std::nullopt);
}

void WriteBatch::Clear() {
  encoded_.clear();
  families_.clear();
  uses_default_ = false;
  count_ = 0;
  byte_size_ = 0;
  status_ = {};
}

// A null `family` is the default one of whichever database takes the batch.
void WriteBatch::Add(const Family* family, std::string_view key,
                     std::optional<std::string_view> value) {
  const size_t size = byte_size_ + key.size() + (value ? value->size() : 0);
  if (status_.ok()) status_ = internal::CheckSizes(key, value);
  if (status_.ok() && size > kMaxBatchSize)
    status_ = internal::TooLarge("a batch", size, kMaxBatchSize);
  if (status_.ok() && count_ == kMaxBatchCount) {
    status_ = internal::InvalidArgument("a batch is too long; it may have from 0 to ",
                                        kMaxBatchCount, " operations");
  }
  if (status_.ok() && family != nullptr && family->state_ == nullptr) status_ = internal::Closed();
  if (!status_.ok()) return;

  if (family != nullptr &&
      std::ranges::find(families_, family->state_, &Family::state_) == families_.end()) {
    families_.push_back(*family);
  }
  const auto operation = internal::Operation::Of(
      family != nullptr ? family->state_->id() : internal::kDefaultFamilyId, key, value);
  const size_t before = encoded_.size();
  encoded_.resize(before + MaxEncodedSize(operation));
  encoded_.resize(
      static_cast<size_t>(Encode(operation, encoded_.data() + before) - encoded_.data()));
  uses_default_ |= family == nullptr;
  ++count_;
  byte_size_ = size;
}

}  // namespace tamis
