// Runs a target without libFuzzer: on its seeds, and on the same few hundred changes of them.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/fuzz/target.h"
#include "tests/support/assertions.h"
#include "tests/support/files.h"
#include "tests/support/random.h"

namespace tamis::test {
namespace {

// `bytes` is not empty, and stays so.
void Mutate(std::string& bytes, Random& random) {
  // Formats keep their structure at the ends.
  const size_t near = random.Below(std::min<size_t>(bytes.size(), 256));
  const auto at = random.OneOf<size_t>({near, bytes.size() - 1 - near, random.Below(bytes.size())});
  switch (random.Below(8)) {
    case 0:
      bytes.resize(at + 1);
      break;
    case 1:
      bytes.insert(at, random.Bytes(1 + random.Below(8)));
      break;
    case 2:
      bytes.replace(at, 4, std::string(4, random.OneOf({'\0', '\xFF'})));
      break;
    case 3:
      bytes[at] = static_cast<char>(random.Next());
      break;
    default:
      FlipBit(bytes, at);
  }
}

TEST(Fuzz, SeedsAreAccepted) {
  const std::vector<std::string> seeds = fuzz::Seeds();
  ASSERT_FALSE(seeds.empty());
  for (size_t i = 0; i < seeds.size(); ++i) EXPECT_OK(fuzz::Run(seeds[i])) << "seed " << i;
}

TEST(Fuzz, ChangedSeedsBreakNoPromise) {
  constexpr uint64_t kInputs = 300;
  const std::vector<std::string> seeds = fuzz::Seeds();
  uint64_t accepted = 0;
  for (uint64_t number = 0; number < kInputs; ++number) {
    SCOPED_TRACE(number);
    Random random(number);
    std::string input = *random.Position(seeds);
    do {
      Mutate(input, random);
    } while (random.OneIn(3));
    accepted += fuzz::Run(input).ok() ? 1U : 0U;
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, kInputs);
}

}  // namespace
}  // namespace tamis::test
