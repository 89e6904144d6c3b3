#include "db/jobs/load/sort_buffer.h"

#include <algorithm>
#include <optional>
#include <span>

#include "util/coding.h"
#include "util/cpu.h"
#include "util/keys.h"

namespace tamis::internal {

class SortBuffer::RowCursor final : public Cursor {
 public:
  explicit RowCursor(std::span<const Slot> slots) : slots_(slots) {}

  const Row* Seek(std::string_view key) override { return Land(CountBelow(key)); }
  const Row* Next() override { return Land(position_ + 1); }
  const Row* SeekBefore(std::optional<std::string_view> key) override {
    return Land((key ? CountBelow(*key) : slots_.size()) - 1);
  }
  const Row* Prev() override { return Land(position_ - 1); }

 private:
  size_t CountBelow(std::string_view key) const {
    return PartitionPoint(slots_.size(), [&](size_t i) { return slots_[i].row->key() < key; });
  }

  const Row* Land(size_t position) {
    constexpr size_t kAhead = 8;
    if (position >= slots_.size()) return nullptr;
    if (position + kAhead < slots_.size())
      Prefetch(slots_[position + kAhead].row, 3 * kCacheLineSize);
    position_ = position;
    const Stored& stored = *slots_[position].row;
    row_ = {.key = stored.key(), .value = stored.value(), .expiry = stored.expiry};
    return &row_;
  }

  const std::span<const Slot> slots_;
  size_t position_ = 0;
  Row row_;
};

void SortBuffer::Add(std::string_view key, std::string_view value, uint64_t expiry) {
  char* const memory = arena_.Allocate(sizeof(Stored) + key.size() + value.size(), alignof(Stored));
  const Stored* const row =
      new (memory) Stored{index_.size(), expiry, static_cast<uint32_t>(key.size()),
                          static_cast<uint32_t>(value.size())};
  StoreBytes(StoreBytes(memory + sizeof(Stored), key), value);
  shared_ = index_.empty() ? key.size()
                           : SharedPrefixSize(key.substr(0, shared_), index_.front().row->key());
  const size_t capacity = index_.capacity();
  index_.push_back({0, row});
  if (index_.capacity() != capacity) index_charge_.Resize(index_.capacity() * sizeof(Slot));
}

void SortBuffer::Sort() {
  for (Slot& slot : index_) slot.head = KeyHead(slot.row->key(), shared_);
  std::ranges::sort(index_, [](const Slot& a, const Slot& b) {
    if (a.head != b.head) return a.head < b.head;
    const int order = CompareKeys(a.row->key(), b.row->key());
    return order != 0 ? order < 0 : a.row->number > b.row->number;
  });
  const auto same_key = [](const Slot& a, const Slot& b) {
    return a.head == b.head && a.row->key() == b.row->key();
  };
  index_.erase(std::unique(index_.begin(), index_.end(), same_key), index_.end());
}

std::unique_ptr<Cursor> SortBuffer::NewCursor() const {
  return std::make_unique<RowCursor>(index_);
}

}  // namespace tamis::internal
