// The benchmarks. One that reads or writes has two parts. Its plan, which is not timed, chooses how
// keys are drawn and applies writes to the model. Its job, which is, calls the engine.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "bench/dataset.h"
#include "bench/engine.h"
#include "bench/model.h"
#include "bench/settings.h"

namespace tamis::bench {

// What a job did.
struct Tally {
  uint64_t operations = 0;
  uint64_t bytes = 0;  // of keys and values, where a rate in MB/s means something
  std::optional<uint64_t> found = std::nullopt;    // of the operations, where they are lookups
  std::optional<uint64_t> created = std::nullopt;  // keys that conditional puts found absent
  std::chrono::steady_clock::duration drawing{};   // of keys and answers, which is not measured
};

// One thread's work. It may refer to the settings, the values and the model.
using Job = std::function<Tally(Client&)>;

struct PlanContext {
  const Settings& settings;
  const ValuePool& values;
  Model& model;            // a plan that writes applies its writes to it
  std::mt19937_64 random;  // not the stream of any other thread or benchmark
  uint32_t thread;
};

struct Workload {
  enum class Kind : uint8_t {
    kFill,  // writes, starting from an empty database
    kWrite,
    kRead,
  };
  Kind kind;
  Job (*plan)(PlanContext&);
  Feature needs = Feature::kBasic;
  bool one_thread = false;  // whatever --threads says
};

// One timed call.
struct Maintenance {
  void (Engine::*call)();
};

// Text from the engine, not timed.
struct Inspection {
  std::string (Engine::*call)();
};

struct Benchmark {
  std::string_view name;
  std::variant<Workload, Maintenance, Inspection> work;
};

std::span<const Benchmark> AllBenchmarks();
// Throws Error if there is none of that name.
const Benchmark& FindBenchmark(std::string_view name);

}  // namespace tamis::bench
