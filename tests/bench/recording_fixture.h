#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "tests/bench/bench_fixture.h"
#include "tests/bench/fake_engine.h"

namespace tamis::bench {

inline size_t Distinct(const std::vector<std::string>& keys) {
  return std::set(keys.begin(), keys.end()).size();
}

class RecordingFixture : public BenchFixture {
 protected:
  // What a run that must succeed asks of an empty engine.
  FakeState Record(const std::string& flags) {
    FakeState state;
    std::filesystem::remove_all(db());
    Succeed(flags, FakeEngine::On(state));
    return state;
  }
};

}  // namespace tamis::bench
