#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "db/memstore/btree.h"
#include "db/memstore/range_delete_list.h"
#include "db/memstore/recent_rows.h"
#include "table/cursor.h"
#include "table/range_deletes.h"
#include "table/row.h"
#include "util/cpu.h"
#include "util/hash.h"
#include "util/memory/arena.h"

namespace tamis::internal {

// The recent writes of one family, sorted in memory behind a Bloom filter. One thread at a time
// adds, with rising sequences, and any thread reads. A reader looks only at rows up to a sequence
// that the writer has published after adding them, which is what orders the relaxed accesses here.
class Memstore {
 public:
  // `expected_bytes` sizes the filter. No memory is taken before the first row.
  Memstore(MemoryBudget& budget, size_t expected_bytes, MemoryUse use = MemoryUse::kMemstores);

  // Where a key will go in this memstore.
  struct Place {
    uint64_t hash;
    BTree::Spot spot;
  };
  // Finds the place of `key`, and starts to fetch the memory that adding it will touch. The writer
  // can do other work, and add other rows, while that arrives.
  Place Locate(std::string_view key) const {
    const uint64_t hash = HashKey(key);
    PrefetchFilter(hash);
    return {hash, tree_.SpotOf(key)};
  }
  void Add(const Row& row, const Place& place);
  void Add(const Row& row) { Add(row, Locate(row.key)); }
  // The range may be empty. It still counts as a write, which a flush must make durable.
  void AddRangeDelete(const RangeDelete& range);

  bool empty() const { return filter_.load(std::memory_order_acquire) == nullptr; }
  // While the memstore is empty, its first sequence is above every real one.
  Sequence first_sequence() const { return first_sequence_.load(); }
  Sequence last_sequence() const { return last_sequence_.load(std::memory_order_relaxed); }
  Sequence last_row_sequence() const { return last_row_sequence_.load(std::memory_order_relaxed); }
  // Returns the size of the rows and their index, which is what memstore_size limits.
  size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  uint64_t keys() const { return keys_.load(std::memory_order_relaxed); }
  uint64_t overwrites() const { return overwrites_.load(std::memory_order_relaxed); }
  uint64_t deletes() const { return deletes_.load(std::memory_order_relaxed); }
  bool has_deletes() const { return deletes() > 0 || !range_deletes_.empty(); }
  // These describe the rows that have a TTL. The time is kNever if there are none.
  static constexpr uint64_t kNever = UINT64_MAX;
  uint64_t first_expiry() const { return first_expiry_.load(std::memory_order_relaxed); }
  uint64_t expiring_bytes() const { return expiring_bytes_.load(std::memory_order_relaxed); }
  // Returns all that it has taken from the memory budget.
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
  // Finds the newest row of `key` that is not above `sequence`. It ignores range deletes.
  FoundRow Find(std::string_view key, Sequence sequence) const;
  const RangeDeleteList& range_deletes() const { return range_deletes_; }
  uint64_t EstimateKeys(std::string_view begin, std::optional<std::string_view> end) const {
    return tree_.EstimateKeys(begin, end);
  }
  // Returns true only if it is sure that no row after `since` is one that `matters`. It asks that
  // of a few hundred MemEntry at most.
  template <class Matters>
  bool RulesOut(Sequence since, Matters matters) const {
    if (last_row_sequence() <= since) return true;
    const RecentRows* recent = recent_rows_.load();
    return recent != nullptr && recent->RulesOut(since, matters);
  }
  // Returns a key above all of its rows.
  std::string KeyLimit() const;

  // The memstore must outlive the cursor.
  std::unique_ptr<Cursor> NewCursor(Sequence sequence) const;

 private:
  // All the bits of a key lie in one word, so that it can change while readers look.
  using Word = std::atomic<uint64_t>;
  size_t WordOf(uint64_t hash) const { return ((hash >> 32) * filter_words_) >> 32; }
  static uint64_t BitsOf(uint64_t hash) {
    const auto bit = [hash](int shift) { return uint64_t{1} << ((hash >> shift) & 63); };
    return bit(0) | bit(6) | bit(12) | bit(18) | bit(24);
  }

  Word* Start(Sequence sequence);

  void Account(Sequence sequence, size_t bytes);

  const size_t filter_words_;
  std::atomic<Word*> filter_ = nullptr;
  std::atomic<Sequence> first_sequence_ = kMaxSequence + 1;
  BTree tree_{arena_};
  RangeDeleteList range_deletes_;
  // A small memstore is quick to walk, so this is null until it has grown.
  std::atomic<RecentRows*> recent_rows_ = nullptr;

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
