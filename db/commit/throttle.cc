#include "db/commit/throttle.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "util/error.h"

namespace tamis::internal {
namespace {

// Just short of a stop, writes go at 25 MB a second. The delay rises with the square of the
// pressure.
constexpr double kSlowestMicrosForEachByte = 0.04;
constexpr std::chrono::microseconds kLongestDelay{100'000};

double Ramp(size_t amount, size_t start, size_t stop) {
  return amount <= start ? 0
                         : static_cast<double>(amount - start) / static_cast<double>(stop - start);
}

}  // namespace

// Memory is shared by all families. A backlog of flushes or of runs holds back only its own.
Throttle::Pressure Throttle::Measure(const FamilyState& written) const {
  Pressure pressure;
  size_t reserved = 0;
  bool any_sealed = false;
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    const std::shared_ptr<const View> view = family->PinView();
    if (view == nullptr) continue;
    size_t bytes = 0;
    for (const auto& memstore : view->memstores) {
      bytes += memstore->bytes();
      reserved += memstore->reserved_bytes();
    }
    // Only a sealed memstore is something to wait for.
    const bool sealed = view->memstores.size() > 1;
    any_sealed |= sealed;
    if (family.get() != &written) continue;
    const FamilyOptions options = family->options();
    if (sealed) pressure.flush = Ramp(bytes, 2 * options.memstore_size, 3 * options.memstore_size);
    if (options.auto_compaction)
      pressure.compaction = Ramp(view->runs.size(), kSlowRuns, kMostRuns);
  }
  const size_t limit = budget_.limit();
  if (any_sealed)
    pressure.flush = std::max(pressure.flush, Ramp(reserved, limit / 2, limit / 4 * 3));
  return pressure;
}

Status Throttle::Assess(FamilyState& family) {
  if (family.pauses > 0) executor_.Await([&] { return family.pauses == 0; });
  size_t bytes = family.unthrottled_bytes;
  const size_t memory = budget_.used(MemoryUse::kMemstores);
  const Pressure pressure = Measure(family);
  if (pressure.flush > 0 || pressure.compaction > 0) {
    const auto start = clock_.SteadyNow();
    const Status status = Hold(family, pressure, bytes);
    const auto held =
        std::chrono::duration_cast<std::chrono::microseconds>(clock_.SteadyNow() - start);
    family.counters().Local().Add(Metric::kStallMicros, static_cast<uint64_t>(held.count()));
    TAMIS_RETURN_IF_ERROR(status);
  }
  // The count is cleared only now, so that every writer of the family has come here and waited.
  // Growth since the measurement stays for the next one.
  family.unthrottled_bytes.compare_exchange_strong(bytes, 0);
  measured_memory_ = std::min(memory, budget_.used(MemoryUse::kMemstores));
  return {};
}

Status Throttle::Hold(FamilyState& family, Pressure pressure, size_t bytes) {
  if (pressure.flush >= 1)
    TAMIS_RETURN_IF_ERROR(flush_.RunUntil([&] { return Measure(family).flush < 1; }));
  if (pressure.compaction >= 1) {
    TAMIS_RETURN_IF_ERROR(compaction_.RunUntil([&] { return Measure(family).compaction < 1; }));
  }
  const double level = std::max(pressure.flush, pressure.compaction);
  const std::chrono::microseconds delay(
      std::llround(level * level * static_cast<double>(bytes) * kSlowestMicrosForEachByte));
  if (level < 1 && delay.count() > 0) executor_.Sleep(std::min(delay, kLongestDelay));
  return {};
}

}  // namespace tamis::internal
