// db_bench stops at the first failure, so failures are exceptions and the timed loops test nothing
// but answers.
#pragma once

#include <stdexcept>

namespace tamis::bench {

// A bad flag, an unusable folder, or an error that an engine reported.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An engine reported success, and its answer is not what was written.
class WrongAnswer : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tamis::bench
