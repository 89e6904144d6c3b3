#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tamis/db.h"
#include "tests/support/random.h"

namespace tamis::test {

// Draws the keys, values, ranges and options of a random history. Keys come from a small pool, so
// that they are overwritten and deleted often, and are of the shapes that comparisons get wrong.
class HistoryInputs {
 public:
  explicit HistoryInputs(uint64_t seed);

  std::string NextKey();
  // A key of the pool, or a near neighbour of one.
  std::string NextProbe();
  std::string NextValue();
  KeyRange NextRange();
  FamilyOptions NextFamilyOptions();
  // Without options for the default family.
  Options NextOptions();

 private:
  std::string AwkwardKey();

  Random random_;
  std::vector<std::string> keys_;
  uint64_t values_made_ = 0;
};

}  // namespace tamis::test
