#include "bench/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <optional>
#include <random>
#include <variant>
#include <vector>

#include "bench/benchmarks.h"
#include "bench/errors.h"
#include "bench/folder.h"
#include "bench/memory_watch.h"
#include "bench/model.h"
#include "bench/report.h"

namespace tamis::bench {
namespace {

using Clock = std::chrono::steady_clock;

Seconds Time(Engine& engine, void (Engine::*call)()) {
  const Clock::time_point start = Clock::now();
  (engine.*call)();
  return Clock::now() - start;
}

// Runs each job on a thread of its own, all at once.
Measurement Time(Engine& engine, const std::vector<Job>& jobs) {
  struct Lap {
    Clock::time_point start;
    Tally tally;
    Clock::time_point end;
  };
  std::vector<std::future<Lap>> laps;
  laps.reserve(jobs.size());
  // Destroyed before `laps`, so that if a thread cannot be made, the others stop waiting.
  std::promise<void> gate;
  const std::shared_future<void> opened = gate.get_future().share();
  for (const Job& job : jobs) {
    laps.push_back(std::async(std::launch::async, [&engine, &job, opened] {
      const std::unique_ptr<Client> client = engine.NewClient();
      opened.get();
      const Clock::time_point start = Clock::now();
      const Tally tally = job(*client);
      return Lap{start, tally, Clock::now() - tally.drawing};
    }));
  }
  gate.set_value();

  Measurement all{.tally = {}, .threads = static_cast<uint32_t>(jobs.size())};
  Clock::time_point start = Clock::time_point::max();
  Clock::time_point end = Clock::time_point::min();
  for (std::future<Lap>& future : laps) {
    const Lap lap = future.get();
    all.tally.operations += lap.tally.operations;
    all.tally.bytes += lap.tally.bytes;
    if (lap.tally.found) all.tally.found = all.tally.found.value_or(0) + *lap.tally.found;
    if (lap.tally.created) all.tally.created = all.tally.created.value_or(0) + *lap.tally.created;
    all.busy += lap.end - lap.start;
    start = std::min(start, lap.start);
    end = std::max(end, lap.end);
  }
  all.elapsed = end - start;
  return all;
}

// Keeps a database and its model in step through a list of benchmarks.
class Runner {
 public:
  Runner(const Settings& settings, const EngineOpener& open, std::ostream& out)
      : settings_(settings),
        open_(open),
        out_(out),
        values_(settings.value_size, settings.compression_ratio),
        model_(settings) {}

  void RunAll() {
    std::optional<MemoryWatch> memory;
    uint64_t peak = 0;
    if (settings_.peak_memory) memory.emplace();
    if (settings_.use_existing_db) {
      model_.Load(ModelFile(settings_.db));
      engine_ = open_(settings_);
    } else {
      StartEmpty();
    }
    Print(Heading(settings_, engine_->Describe()));
    for (const std::string& name : settings_.benchmarks) {
      try {
        std::visit([&](const auto& work) { Run(name, work); }, FindBenchmark(name).work);
      } catch (const WrongAnswer& wrong) {
        throw WrongAnswer(fmt::format("{}: {}", name, wrong.what()));
      }
      if (memory) {
        const uint64_t bytes = memory->TakePeak();
        peak = std::max(peak, bytes);
        Print(MemoryLine(bytes));
      }
      ++position_;
    }
    engine_->Close();
    if (!std::filesystem::exists(ModelFile(settings_.db))) model_.Save(ModelFile(settings_.db));
    if (memory) Print(RunMemoryLine(std::max(peak, memory->TakePeak()), memory->samples()));
  }

 private:
  void StartEmpty() {
    if (engine_) engine_->Close();
    engine_.reset();
    EmptyFolder(settings_.db);
    model_ = Model(settings_);
    engine_ = open_(settings_);
  }

  void Run(std::string_view name, const Workload& workload) {
    if (!engine_->Has(workload.needs)) {
      Print(SkippedLine(name, settings_.engine + " has no such call"));
    } else if (workload.kind == Workload::Kind::kRead) {
      Read(name, workload);
    } else if (workload.kind == Workload::Kind::kWrite) {
      Write(name, workload);
    } else if (settings_.use_existing_db) {
      Print(SkippedLine(name, "--use_existing_db=1 keeps the database"));
    } else {
      if (position_ > 0) StartEmpty();
      Write(name, workload);
    }
  }

  void Run(std::string_view name, const Maintenance& maintenance) {
    const Seconds time = Time(*engine_, maintenance.call);
    Print(ResultLine(name, {.tally = {.operations = 1}, .busy = time, .elapsed = time}));
    PrintSpace();
  }

  void Run(std::string_view /*name*/, const Inspection& inspection) {
    Print((*engine_.*inspection.call)());
    PrintTables();
  }

  void Write(std::string_view name, const Workload& workload) {
    // A run that dies from here on must not leave a model that its database has outgrown.
    std::filesystem::remove(ModelFile(settings_.db));
    model_.NextVersion();
    const std::vector<Job> jobs = Plan(name, workload);
    if (settings_.settle) engine_->Settle();
    const Measurement measurement = Time(*engine_, jobs);
    if (const uint64_t created = measurement.tally.created.value_or(settings_.num);
        created != settings_.num) {
      throw WrongAnswer(fmt::format("{} puts created {} keys", created, settings_.num));
    }
    Print(ResultLine(name, measurement));
    if (settings_.settle) Print(SettleLine(measurement, Time(*engine_, &Engine::Settle)));
    PrintSpace();
  }

  void Read(std::string_view name, const Workload& workload) {
    const std::vector<Job> jobs = Plan(name, workload);
    if (settings_.settle) engine_->Settle();
    const std::optional<ReadCounts> before = CountReads();
    const Measurement measurement = Time(*engine_, jobs);
    const std::optional<ReadCounts> after = CountReads();
    Print(ResultLine(name, measurement));
    if (before && after) Print(ReadsLine(*before, *after, measurement.tally.operations));
    if (settings_.statistics) PrintTables();
  }

  // The name in the seed keeps a read from replaying a fill's keys, even in another process. The
  // position and the version do the same for a benchmark that is repeated.
  std::vector<Job> Plan(std::string_view name, const Workload& workload) {
    std::vector<Job> jobs;
    for (uint32_t thread = 0; thread < (workload.one_thread ? 1 : settings_.threads); ++thread) {
      const std::string text = fmt::format("{} {} {} {} {}", settings_.seed, name, position_,
                                           static_cast<int>(model_.version()), thread);
      std::seed_seq seed(text.begin(), text.end());
      PlanContext context{settings_, values_, model_, std::mt19937_64(seed), thread};
      jobs.push_back(workload.plan(context));
    }
    return jobs;
  }

  std::optional<ReadCounts> CountReads() {
    return settings_.statistics ? engine_->CountReads() : std::nullopt;
  }

  void PrintSpace() {
    if (!settings_.statistics) return;
    Print(SpaceLines(engine_->CountWrites(), MeasureFolder(settings_.db)));
    PrintTables();
  }

  void PrintTables() {
    if (const std::optional<TableCounts> tables = engine_->CountTables())
      Print(TablesLine(*tables));
  }

  void Print(std::string_view text) { out_ << text << std::flush; }

  const Settings& settings_;
  const EngineOpener& open_;
  std::ostream& out_;
  const ValuePool values_;
  Model model_;
  std::unique_ptr<Engine> engine_;
  size_t position_ = 0;  // in the list of benchmarks
};

}  // namespace

void RunBenchmarks(const Settings& settings, const EngineOpener& open, std::ostream& out) {
  Runner(settings, open, out).RunAll();
}

}  // namespace tamis::bench
