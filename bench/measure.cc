#include "bench/measure.h"

#include <algorithm>
#include <future>
#include <memory>
#include <utility>

namespace tamis::bench {
namespace {

struct Lap {
  Clock::time_point start;
  Clock::time_point end;
  Tally tally;
  Latencies latencies;
};

std::vector<Lap> RunLaps(Engine& engine, const Settings& settings, Team& team) {
  std::vector<std::future<Lap>> futures;
  futures.reserve(team.jobs.size());
  // Destroyed before `futures`, so that if a thread cannot be made, the others stop waiting.
  std::promise<void> gate;
  const std::shared_future<void> opened = gate.get_future().share();
  for (const Job& job : team.jobs) {
    futures.push_back(std::async(std::launch::async, [&engine, &settings, &job, opened] {
      Lap lap;
      std::unique_ptr<Client> client = engine.NewClient(settings.sync);
      if (settings.histogram) client = TimeCalls(std::move(client), lap.latencies);
      opened.get();
      lap.start = Clock::now();
      lap.tally = job.run(*client);
      lap.end = Clock::now() - lap.tally.drawing;
      return lap;
    }));
  }
  gate.set_value();

  for (size_t i = 0; i + (team.has_writer ? 1 : 0) < futures.size(); ++i) futures[i].wait();
  team.others_done.request_stop();
  std::vector<Lap> laps;
  laps.reserve(futures.size());
  for (std::future<Lap>& future : futures) laps.push_back(future.get());
  return laps;
}

void AddIfCounted(std::optional<uint64_t>& total, std::optional<uint64_t> part) {
  if (part) total = total.value_or(0) + *part;
}

}  // namespace

Measurement Measure(Engine& engine, const Settings& settings, Team& team) {
  std::vector<Lap> laps = RunLaps(engine, settings, team);
  Measurement all;
  for (const Lap& lap : laps) {
    team.tallies.push_back(lap.tally);
    for (const auto& [call, histogram] : lap.latencies) {
      if (histogram.count() > 0) all.latencies[call].Merge(histogram);
    }
  }
  if (team.has_writer) {
    all.writes_beside = laps.back().tally.operations;
    laps.pop_back();
  }

  all.threads = static_cast<uint32_t>(laps.size());
  for (const Lap& lap : laps) {
    all.tally.operations += lap.tally.operations;
    all.tally.bytes += lap.tally.bytes;
    all.tally.lookups += lap.tally.lookups;
    all.tally.found += lap.tally.found;
    AddIfCounted(all.tally.created, lap.tally.created);
    AddIfCounted(all.tally.conflicts, lap.tally.conflicts);
    AddIfCounted(all.tally.sums, lap.tally.sums);
    all.busy += lap.end - lap.start;
  }
  all.elapsed = std::ranges::max_element(laps, {}, &Lap::end)->end -
                std::ranges::min_element(laps, {}, &Lap::start)->start;
  return all;
}

}  // namespace tamis::bench
