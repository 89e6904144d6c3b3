// The check of a whole database that `tamis verify` makes, as an assertion.
#pragma once

#include <gtest/gtest.h>

#include "tamis/verify.h"
#include "tests/support/assertions.h"

namespace tamis::test {

inline testing::AssertionResult FindsNoProblem(const Result<VerifyReport>& report) {
  if (!report.ok()) return IsOk(report);
  if (report->problems.empty()) return testing::AssertionSuccess();
  testing::AssertionResult failure = testing::AssertionFailure() << "verify finds:";
  for (const Problem& problem : report->problems) failure << "\n  " << problem.ToString();
  return failure;
}

}  // namespace tamis::test
