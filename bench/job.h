// A benchmark that reads or writes has two parts. Its plan, which is not timed, chooses how keys
// are drawn. Its job, which is, calls the engine.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <stop_token>

#include "bench/dataset.h"
#include "bench/engine.h"
#include "bench/ledger.h"
#include "bench/model.h"
#include "bench/settings.h"

namespace tamis::bench {

using Clock = std::chrono::steady_clock;

// What a job did.
struct Tally {
  uint64_t operations = 0;
  uint64_t bytes = 0;    // of keys and values, where a rate in MB/s means something
  uint64_t lookups = 0;  // the operations that look for a key
  uint64_t found = 0;
  std::optional<uint64_t> created = std::nullopt;    // keys that conditional puts found absent
  std::optional<uint64_t> conflicts = std::nullopt;  // that made a transaction start again
  std::optional<uint64_t> sums = std::nullopt;       // the total of what increments returned
  Clock::duration drawing{};                         // of keys and answers, which is not measured
};

// One thread's work. It may refer to the settings, the values and the model.
struct Job {
  std::function<Tally(Client&)> run;
  // Applies its writes to the model, once all jobs have ended.
  std::function<void(const Tally&, Model&)> record = nullptr;
  // Does the same for a job on counters.
  std::function<void(const Tally&, Ledger&)> book = nullptr;
};

struct PlanContext {
  const Settings& settings;
  const ValuePool& values;
  const Model& model;
  std::mt19937_64 random;  // not the stream of any other thread or benchmark
  uint32_t thread;
  std::stop_token others_done;  // for a job that runs beside the measured ones
};

using Plan = Job (*)(PlanContext&);

}  // namespace tamis::bench
