#pragma once

#include <cstdint>

#include "tests/support/random.h"
#include "tests/support/simulated_file_system.h"

namespace tamis::test {

// Fails file calls. The seed decides which kinds of call, how often and for how long, because a
// history with few kinds of fault gets further into each than one with all.
class RandomFaults {
 public:
  explicit RandomFaults(uint64_t seed);

  SimulatedFault Draw(FileOp op);

 private:
  Random random_;
  const uint64_t odds_;   // 0 for no faults
  const uint64_t prone_;  // a bit for each FileOp
  const bool has_links_;
  // A fault may go on for the next calls of its kind.
  FileOp failing_ = FileOp::kOpen;
  uint64_t repeats_ = 0;
};

}  // namespace tamis::test
