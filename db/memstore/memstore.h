#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "db/log/operation.h"
#include "db/memstore/btree.h"
#include "db/memstore/range_delete_list.h"
#include "db/read/query.h"
#include "table/cursor.h"
#include "table/row.h"
#include "util/cpu.h"
#include "util/hash.h"
#include "util/memory/arena.h"

namespace tamis::internal {

// The recent writes of one family, sorted in memory behind a Bloom filter. One thread at a time
// adds, with rising sequences; any thread reads. A reader sees every row up to a sequence that it
// learnt from Context::last_sequence, which is what orders the relaxed accesses here.
class Memstore {
 public:
  // `expected_bytes` sizes the filter. No memory is taken before the first row.
  Memstore(MemoryBudget& budget, size_t expected_bytes);

  // For the writer: starts to fetch what adding `key` will touch, so that other work can go on
  // meanwhile. It is good only for this memstore.
  struct Outlook {
    uint64_t hash;
    BTree::Spot spot;
  };
  Outlook Foresee(std::string_view key) const {
    const uint64_t hash = HashKey(key);
    PrefetchFilter(hash);
    return {hash, tree_.SpotOf(key)};
  }

  void Add(Sequence sequence, RowKind kind, std::string_view key, std::string_view value,
           uint64_t expiry = 0) {
    AddRow({key, value, sequence, expiry, kind}, Foresee(key));
  }
  // An operation that deletes from a key on must have been given an end, as its value.
  void Apply(Sequence sequence, const Operation& operation) {
    Apply(sequence, operation, Foresee(operation.key));
  }
  void Apply(Sequence sequence, const Operation& operation, const Outlook& outlook);

  bool empty() const { return filter_.load(std::memory_order_acquire) == nullptr; }
  // Above every sequence while it is empty.
  Sequence first_sequence() const { return first_sequence_.load(); }
  Sequence last_sequence() const { return last_sequence_.load(std::memory_order_relaxed); }
  Sequence last_row_sequence() const { return last_row_sequence_.load(std::memory_order_relaxed); }
  // Of the rows and their index, which is what memstore_size limits.
  size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  uint64_t keys() const { return keys_.load(std::memory_order_relaxed); }
  uint64_t overwrites() const { return overwrites_.load(std::memory_order_relaxed); }
  uint64_t deletes() const { return deletes_.load(std::memory_order_relaxed); }
  bool has_deletes() const { return deletes() > 0 || !range_deletes_.empty(); }
  // Of the rows that expire; the time is kNever if there are none.
  static constexpr uint64_t kNever = UINT64_MAX;
  uint64_t first_expiry() const { return first_expiry_.load(std::memory_order_relaxed); }
  uint64_t expiring_bytes() const { return expiring_bytes_.load(std::memory_order_relaxed); }
  // All that it has taken from the budget.
  size_t reserved_bytes() const { return reserved_bytes_.load(std::memory_order_relaxed); }

  void PrefetchFilter(uint64_t hash) const {
    if (const Word* filter = filter_.load(std::memory_order_acquire))
      Prefetch(&filter[WordOf(hash)]);
  }
  void PrefetchForWrite(std::string_view key) const { tree_.PrefetchLeafOf(key); }
  bool MayContain(uint64_t hash) const {
    const Word* filter = filter_.load(std::memory_order_acquire);
    return filter != nullptr &&
           (~filter[WordOf(hash)].load(std::memory_order_relaxed) & BitsOf(hash)) == 0;
  }
  // Among the rows.
  Match Find(Query& query) const;
  const RangeDeleteList& range_deletes() const { return range_deletes_; }
  uint64_t EstimateKeys(std::string_view begin, std::optional<std::string_view> end) const {
    return tree_.EstimateKeys(begin, end);
  }
  // A key above all of its rows.
  std::string KeyLimit() const;

  // The memstore must outlive it.
  std::unique_ptr<Cursor> NewCursor(Sequence sequence) const;

 private:
  // All the bits of a key lie in one word, so that it can change while readers look.
  using Word = std::atomic<uint64_t>;
  size_t WordOf(uint64_t hash) const { return ((hash >> 32) * filter_words_) >> 32; }
  static uint64_t BitsOf(uint64_t hash) {
    const auto bit = [hash](int shift) { return uint64_t{1} << ((hash >> shift) & 63); };
    return bit(0) | bit(6) | bit(12) | bit(18) | bit(24);
  }
  void AddRow(const Row& row, const Outlook& outlook);
  Word* Start(Sequence sequence);
  void Account(Sequence sequence, size_t bytes);

  const size_t filter_words_;
  std::atomic<Word*> filter_ = nullptr;
  std::atomic<Sequence> first_sequence_ = kMaxSequence + 1;
  BTree tree_{arena_};
  RangeDeleteList range_deletes_;

  // What changes with every row lies apart from what readers need.
  alignas(kCacheLineSize) Arena arena_;
  size_t entry_bytes_ = 0;
  std::atomic<Sequence> last_sequence_ = 0;
  std::atomic<Sequence> last_row_sequence_ = 0;
  std::atomic<uint64_t> first_expiry_ = kNever;
  std::atomic<uint64_t> expiring_bytes_ = 0;
  std::atomic<size_t> bytes_ = 0;
  std::atomic<uint64_t> keys_ = 0;
  std::atomic<uint64_t> overwrites_ = 0;
  std::atomic<uint64_t> deletes_ = 0;
  std::atomic<size_t> reserved_bytes_ = 0;
};

}  // namespace tamis::internal
