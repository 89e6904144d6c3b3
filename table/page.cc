#include "table/page.h"

#include <algorithm>
#include <cassert>
#include <cstring>

#include "util/cpu.h"
#include "util/keys.h"

namespace tamis::internal {
namespace {

uint32_t ShortHead(std::string_view key, size_t skip) {
  return static_cast<uint32_t>(KeyHead(key, skip) >> 32);
}

}  // namespace

void PageBuilder::Add(const Row& row) {
  assert(empty() || size() + SizeOf(row) <= kPageSize);
  const auto begin = static_cast<uint32_t>(staged_.size());
  char* out = staged_.Room(row.key.size() + row.value.size() + 2 * kMaxVarintSize);
  out = std::copy(row.key.begin(), row.key.end(), out);
  out = StoreVarint(
      out, row.sequence << 3 | (row.expiry != 0 ? 4U : 0U) | static_cast<uint8_t>(row.kind));
  if (row.expiry != 0) out = StoreVarint(out, row.expiry);
  staged_.SetEnd(std::copy(row.value.begin(), row.value.end(), out));
  rows_.push_back({begin, static_cast<uint32_t>(staged_.size()),
                   static_cast<uint32_t>(row.key.size()), row.older});
}

std::string_view PageBuilder::Finish() {
  const std::string_view first_key = KeyOf(rows_.front());
  const size_t shared = SharedPrefixSize(first_key, last_key());
  page_.Clear();
  char* out = page_.Room(size() + (rows_.size() + 2) * kMaxVarintSize);
  Store(out, static_cast<uint16_t>(rows_.size()));
  char* heads = std::copy_n(first_key.data(), shared, StoreVarint(out + 2, shared));
  char* offsets = heads + rows_.size() * Page::kHeadSize;
  char* const first_row = offsets + rows_.size() * 2;

  out = first_row;
  for (const Staged& row : rows_) {
    Store(heads, __builtin_bswap32(ShortHead(KeyOf(row), shared)));
    heads += Page::kHeadSize;
    Store(offsets, static_cast<uint16_t>(out - first_row));
    offsets += 2;
    out = StoreVarint(out, (row.key_size - shared) << 1 | (row.older ? 1U : 0U));
    const size_t tail = row.begin + std::min<size_t>(row.key_size, shared + Page::kHeadSize);
    out = std::copy(staged_.data() + tail, staged_.data() + row.end, out);
  }
  page_.SetEnd(out);
  rows_.clear();
  staged_.Clear();
  return page_.view();
}

std::optional<Page> Page::Parse(std::string_view bytes) {
  Decoder in(bytes);
  Page page;
  page.count_ = in.Fixed<uint16_t>();
  page.prefix_ = in.String();
  page.heads_ = in.Bytes(page.count_ * kHeadSize).data();
  page.offsets_ = in.Bytes(page.count_ * 2).data();
  page.rows_ = in.Rest();
  if (!in.ok() || page.count_ == 0) return std::nullopt;
  return page;
}

std::optional<Page::Place> Page::Search(std::string_view key) const {
  if (const int order = CompareToPrefix(key, prefix_); order != 0)
    return Place{order < 0 ? 0 : count_, false};
  const uint32_t sought = ShortHead(key, prefix_.size());
  const auto head_at = [this](size_t i) { return __builtin_bswap32(Load<uint32_t>(head(i))); };
  size_t index = PartitionPoint(count_, [&](size_t i) { return head_at(i) < sought; });

  if (index < count_)
    Prefetch(rows_.data() + std::min<size_t>(Load<uint16_t>(offsets_ + 2 * index), rows_.size()),
             3 * kCacheLineSize);

  key.remove_prefix(prefix_.size());
  bool well_formed = true;
  // How a row from `index` on compares with the key.
  const auto compare = [&](size_t i) {
    if (i == count_ || head_at(i) != sought) return 1;
    Suffix suffix;
    Row row;
    well_formed &= Decode(i, suffix, row);
    if (suffix.size > kHeadSize && key.size() > kHeadSize)
      return CompareKeys(suffix.tail, key.substr(kHeadSize));
    // The heads are equal, so the shorter of the two begins the other.
    return static_cast<int>(suffix.size > key.size()) - static_cast<int>(suffix.size < key.size());
  };
  int order = compare(index);
  if (order < 0) {
    const size_t next = index + 1;
    index = next + PartitionPoint(count_ - next, [&](size_t i) { return compare(next + i) < 0; });
    order = compare(index);
  }
  if (!well_formed) return std::nullopt;
  return Place{index, order == 0};
}

}  // namespace tamis::internal
