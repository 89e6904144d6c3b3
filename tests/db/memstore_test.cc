#include "db/memstore/memstore.h"

#include <gtest/gtest.h>

#include <atomic>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "util/hash.h"

namespace tamis::internal {
namespace {

// Rising, falling, scattered, and scattered behind prefixes of several lengths.
std::string KeyOf(int shape, uint64_t i) {
  if (shape == 0) return "0000000000" + std::to_string(1'000'000 + i);
  if (shape == 1) return "0000000000" + std::to_string(9'000'000 - i);
  const uint64_t random = Scramble(i);
  if (shape == 2) return std::to_string(random % 20'000);
  return std::string(random % 4 * 9, random % 3 == 0 ? '\xFF' : '\0') +
         std::to_string(random >> (30 + random % 34));
}

std::optional<std::string> Get(const Memstore& memstore, std::string_view key, Sequence sequence) {
  const FoundRow found = memstore.Find(key, sequence);
  if (!memstore.MayContain(HashKey(key)) || !found.row) return std::nullopt;
  return std::string(found.row->value);
}

class MemstoreTest : public testing::TestWithParam<int> {
 protected:
  static constexpr uint64_t kRows = 30'000;

  void Add(uint64_t i) { memstore_.Add({KeyOf(GetParam(), i), std::to_string(i), i}); }

  MemoryBudget budget_{size_t{64} << 20};
  Memstore memstore_{budget_, size_t{4} << 20};
};

TEST_P(MemstoreTest, MatchesAMapAtAnEarlierSequence) {
  constexpr Sequence kSeen = kRows / 3 * 2;
  std::map<std::string, std::string, std::less<>> model;
  for (uint64_t i = 1; i <= kRows; ++i) {
    Add(i);
    if (i <= kSeen) model[KeyOf(GetParam(), i)] = std::to_string(i);
  }
  const std::unique_ptr<Cursor> cursor = memstore_.NewCursor(kSeen);
  const Row* row = cursor->Seek("");
  for (const auto& [key, value] : model) {
    ASSERT_TRUE(row != nullptr && row->key == key && row->value == value);
    ASSERT_EQ(Get(memstore_, key, kSeen), value);
    row = cursor->Next();
  }
  EXPECT_EQ(row, nullptr);
  row = cursor->SeekBefore(std::nullopt);
  for (auto expected = model.rbegin(); expected != model.rend(); ++expected, row = cursor->Prev()) {
    ASSERT_TRUE(row != nullptr && row->key == expected->first);
  }
  EXPECT_EQ(row, nullptr);

  for (uint64_t i = 0; i < 400; ++i) {
    const std::string key = KeyOf(static_cast<int>(i % 4), i * 97).substr(0, 1 + i % 40);
    const auto next = model.lower_bound(key);
    row = cursor->Seek(key);
    ASSERT_TRUE(next == model.end() ? row == nullptr : row != nullptr && row->key == next->first);
    row = cursor->SeekBefore(key);
    ASSERT_TRUE(next == model.begin() ? row == nullptr
                                      : row != nullptr && row->key == std::prev(next)->first);
  }
}

TEST_P(MemstoreTest, APlaceStaysGoodWhateverIsAddedBeforeItsKey) {
  std::map<std::string, std::string> model;
  for (uint64_t first = 1, end = 0; first <= kRows; first = end) {
    end = first + 1 + Scramble(first) % 50;
    // Another shape now and then, so that a run of appends is broken.
    const auto key_of = [&](uint64_t i) { return KeyOf(i % 100 == 0 ? 2 : GetParam(), i); };
    std::vector<Memstore::Place> places;
    for (uint64_t i = first; i < end; ++i) places.push_back(memstore_.Locate(key_of(i)));
    for (uint64_t i = first; i < end; ++i) {
      const std::string& value = model[key_of(i)] = std::to_string(i);
      memstore_.Add({key_of(i), value, i}, places[i - first]);
    }
  }
  const std::unique_ptr<Cursor> cursor = memstore_.NewCursor(kMaxSequence);
  const Row* row = cursor->Seek("");
  for (const auto& [key, value] : model) {
    ASSERT_TRUE(row != nullptr && row->key == key && row->value == value);
    ASSERT_EQ(Get(memstore_, key, kMaxSequence), value);
    row = cursor->Next();
  }
  EXPECT_EQ(row, nullptr);
}

TEST_P(MemstoreTest, ReadersMissNothingWhileNodesSplit) {
  std::atomic<Sequence> published = 0;
  std::thread writer([&] {
    for (uint64_t i = 1; i <= kRows; published = i++) Add(i);
  });
  std::mt19937_64 random(1);
  for (Sequence seen = 0; seen < kRows && !HasFailure();) {
    seen = published;
    if (seen == 0) continue;
    // Recent keys lie in the nodes that are changing.
    const std::string key = KeyOf(GetParam(), seen - random() % std::min<uint64_t>(seen, 50));
    EXPECT_TRUE(Get(memstore_, key, seen));
    const std::unique_ptr<Cursor> cursor = memstore_.NewCursor(seen);
    const Row* row = cursor->Seek(key);
    EXPECT_TRUE(row != nullptr && row->key == key);
    for (int step = 0; step < 40 && row != nullptr; ++step) {
      const std::string_view before = row->key;
      row = cursor->Next();
      EXPECT_TRUE(row == nullptr || (row->key > before && row->sequence <= seen));
    }
  }
  writer.join();
}

INSTANTIATE_TEST_SUITE_P(KeyShapes, MemstoreTest, testing::Range(0, 4));

}  // namespace
}  // namespace tamis::internal
