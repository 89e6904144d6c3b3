#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <random>
#include <span>
#include <thread>
#include <vector>

#include "util/counters.h"
#include "util/epoch.h"
#include "util/memory/cache.h"
#include "util/memory/cache_heap.h"

namespace tamis::internal {
namespace {

TEST(Epochs, KeepWhatAGuardMayHoldAndNothingElse) {
  Epochs epochs;
  auto object = std::make_shared<int>();
  const std::weak_ptr<int> watch = object;
  {
    const Epochs::Guard outer(epochs);
    {
      const Epochs::Guard inner(epochs);
    }
    epochs.Retire(std::move(object));
    std::thread([&] { EXPECT_FALSE(epochs.Reclaim()); }).join();
    EXPECT_FALSE(watch.expired());
  }
  const Epochs::Guard later(epochs);
  EXPECT_TRUE(epochs.Reclaim());
  EXPECT_TRUE(watch.expired());
}

TEST(PerThread, LosesNoCountOfManyThreads) {
  constexpr uint64_t kThreads = 70;
  PerThread<Counters> counters;
  std::atomic<uint64_t> arrived = 0;
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (uint64_t i = 0; i < kThreads; ++i) {
    threads.emplace_back([&] {
      for (int n = 0; n < 1000; ++n) counters.Local().Add(Metric::kLookups);
      for (++arrived; arrived < kThreads;) std::this_thread::yield();
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(Sum(counters)[Metric::kLookups], kThreads * 1000);
  std::thread([&] { EXPECT_LT(ThreadIndex(), 8U) << "indexes are not reused"; }).join();
}

class Thing final : public Cached {
 public:
  Thing(MemoryBudget& budget, MemoryUse use, size_t bytes) : Cached(budget, use) {
    SetMemoryBytes(bytes);
  }
};

class CacheTest : public testing::Test {
 protected:
  static constexpr size_t kLimit = size_t{1} << 20;

  ~CacheTest() override {
    cache_.Close();
    epochs_.Drain();
  }

  uint64_t AddPage() {
    const Epochs::Guard guard(epochs_);
    return cache_.AllocatePage(2000).position;
  }
  bool Has(uint64_t page) const { return !cache_.pages().Find(page).empty(); }

  CacheSlot<Thing> filter_;
  CacheSlot<Thing> index_;
  MemoryBudget budget_{kLimit};
  Epochs epochs_;
  Cache cache_{budget_, epochs_};
};

TEST_F(CacheTest, PagesGoFirstAndFiltersLast) {
  cache_.Offer(filter_, std::make_shared<Thing>(budget_, MemoryUse::kFilters, kLimit / 4));
  cache_.Offer(index_, std::make_shared<Thing>(budget_, MemoryUse::kIndexes, kLimit / 4));
  const uint64_t first = AddPage();
  uint64_t last = first;
  for (int i = 0; i < 2000; ++i) {
    last = AddPage();
    ASSERT_LE(budget_.total(), kLimit);
  }
  EXPECT_FALSE(Has(first));
  EXPECT_TRUE(Has(last));
  EXPECT_NE(index_.Find(), nullptr);

  Charge memstores(budget_, MemoryUse::kMemstores, kLimit / 8 * 5);
  cache_.Trim();
  EXPECT_FALSE(Has(last));
  EXPECT_EQ(index_.Find(), nullptr);
  EXPECT_NE(filter_.Find(), nullptr);

  memstores.Resize(kLimit / 8 * 7);
  cache_.Trim();
  EXPECT_EQ(filter_.Find(), nullptr);
  EXPECT_EQ(budget_.total(), memstores.bytes());
}

TEST_F(CacheTest, AStuckReaderStopsAdmissionsInsteadOfGrowingMemory) {
  {
    const Epochs::Guard stuck(epochs_);
    for (int i = 0; i < 2000; ++i) AddPage();
    EXPECT_LE(budget_.total(), kLimit);
    EXPECT_EQ(AddPage(), PageRing::kNowhere);
  }
  EXPECT_NE(AddPage(), PageRing::kNowhere);
}

size_t ResidentPages(std::span<char> piece) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t skip = -reinterpret_cast<uintptr_t>(piece.data()) % page;
  std::vector<unsigned char> pages((piece.size() - skip) / page);
  EXPECT_EQ(mincore(piece.data() + skip, pages.size() * page, pages.data()), 0);
  return static_cast<size_t>(
      std::ranges::count_if(pages, [](unsigned char flags) { return (flags & 1) != 0; }));
}

TEST(CacheHeap, GivesFreedPagesBack) {
  constexpr size_t kSize = size_t{512} << 10;
  CacheHeap heap(0);
  const std::span piece(static_cast<char*>(heap.allocate(kSize)), kSize);
  std::ranges::fill(piece, 'x');
  EXPECT_GT(ResidentPages(piece), 0U);
  heap.deallocate(piece.data(), kSize);
  EXPECT_EQ(ResidentPages(piece), 0U);
}

TEST(CacheHeap, NeverDisturbsAPieceInUse) {
  CacheHeap heap(size_t{64} << 10);
  std::mt19937_64 random(1);
  std::array<std::span<char>, 200> pieces;
  for (int round = 0; round < 3000; ++round) {
    const size_t i = random() % pieces.size();
    const auto mark = static_cast<char>(i + 1);
    if (!pieces[i].empty()) {
      ASSERT_EQ(std::string_view(pieces[i].data(), pieces[i].size()).find_first_not_of(mark),
                std::string_view::npos);
      heap.deallocate(pieces[i].data(), pieces[i].size());
    }
    const size_t size = 1024 + random() % 50'000;
    pieces[i] = {static_cast<char*>(heap.allocate(size)), size};
    std::ranges::fill(pieces[i], mark);
  }
}

}  // namespace
}  // namespace tamis::internal
