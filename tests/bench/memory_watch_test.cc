#include "bench/memory_watch.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstddef>
#include <thread>

namespace tamis::bench {
namespace {

TEST(MemoryWatch, RemembersMemoryThatWasGivenBack) {
  constexpr size_t kBytes = size_t{32} << 20;
  MemoryWatch watch;
  const auto await_fresh_sample = [&watch] {
    const uint64_t fresh = watch.samples() + 2;
    while (watch.samples() < fresh) std::this_thread::yield();
  };
  const uint64_t before = watch.TakePeak();

  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  await_fresh_sample();
  ASSERT_EQ(munmap(memory, kBytes), 0);
  await_fresh_sample();

  const uint64_t peak = watch.TakePeak();
  EXPECT_GT(peak, before + (kBytes * 3 / 4));
  EXPECT_LT(watch.TakePeak(), peak - (kBytes * 3 / 4));
}

}  // namespace
}  // namespace tamis::bench
