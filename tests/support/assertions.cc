#include "tests/support/assertions.h"

#include <stdexcept>

namespace tamis::test {

testing::AssertionResult IsOk(const Status& status) {
  if (status.ok()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << status.ToString();
}

testing::AssertionResult IsError(const Status& status, StatusCode code,
                                 std::initializer_list<std::string_view> words) {
  if (status.code() != code) {
    return testing::AssertionFailure()
           << "expected " << StatusCodeName(code) << ", got " << status.ToString();
  }
  for (const std::string_view word : words) {
    if (status.message().find(word) == std::string::npos) {
      return testing::AssertionFailure() << '"' << word << "\" is not in: " << status.ToString();
    }
  }
  return testing::AssertionSuccess();
}

void Must(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

}  // namespace tamis::test
