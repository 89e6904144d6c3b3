#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <vector>

#include "bench/engine.h"
#include "bench/job.h"
#include "bench/settings.h"
#include "bench/timed_client.h"

namespace tamis::bench {

using Seconds = std::chrono::duration<double>;

// All threads of one benchmark.
struct Measurement {
  Tally tally;
  uint32_t threads = 1;
  Seconds busy{};     // summed over the threads
  Seconds elapsed{};  // from the first one's start to the last one's end
  std::optional<uint64_t> writes_beside = std::nullopt;
  Latencies latencies = {};  // with Settings::histogram; only kinds of call that were made
};

struct Team {
  std::vector<Job> jobs;
  bool has_writer = false;  // the last job, which is not measured, and runs until `others_done`
  std::stop_source others_done;
  std::vector<Tally> tallies;  // of each job, once they have run
};

// Runs each job on a thread of its own, all at once.
Measurement Measure(Engine& engine, const Settings& settings, Team& team);

}  // namespace tamis::bench
