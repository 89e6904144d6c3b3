#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "bench/command.h"
#include "bench/engines/registry.h"
#include "tests/support/temp_dir.h"

namespace tamis::bench {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

// Runs db_bench in this process, on a folder of its own.
class BenchFixture : public testing::Test {
 protected:
  std::filesystem::path db() const { return dir_.path() / "db"; }

  // `flags` have spaces between them.
  Outcome Bench(const std::string& flags, const EngineOpener& open = OpenEngine) const {
    std::vector<std::string> arguments = {"--db=" + db().string(), "--num=1000"};
    std::istringstream words(flags);
    for (std::string word; words >> word;) arguments.push_back(word);
    std::ostringstream out;
    std::ostringstream err;
    const int status = RunCommand(arguments, open, out, err);
    return {status, out.str(), err.str()};
  }

  // The output of a run that must succeed.
  std::string Succeed(const std::string& flags, const EngineOpener& open = OpenEngine) const {
    const Outcome outcome = Bench(flags, open);
    EXPECT_EQ(outcome.status, 0) << flags << '\n' << outcome.err;
    return outcome.out;
  }

 private:
  test::TempDir dir_;
};

}  // namespace tamis::bench
