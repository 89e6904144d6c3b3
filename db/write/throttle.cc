#include "db/write/throttle.h"

#include <algorithm>
#include <chrono>

#include "db/compaction/picker.h"
#include "util/error.h"

namespace tamis::internal {
namespace {

// The pace just short of a stop: 25 MB a second. The delay rises with the square of the pressure.
constexpr double kSlowestMicrosForEachByte = 0.04;

double Ramp(size_t amount, size_t start, size_t stop) {
  return amount <= start ? 0
                         : static_cast<double>(amount - start) / static_cast<double>(stop - start);
}

}  // namespace

Throttle::Pressure Throttle::Measure() const {
  Pressure pressure;
  size_t reserved = 0;
  bool any_sealed = false;
  const auto families = catalog_.families();
  for (const std::shared_ptr<FamilyState>& family : *families) {
    const std::shared_ptr<const View> view = family->PinView();
    if (view == nullptr) continue;
    const FamilyOptions options = family->options();
    size_t bytes = 0;
    for (const auto& memstore : view->memstores) {
      bytes += memstore->bytes();
      reserved += memstore->reserved_bytes();
    }
    // Only a sealed memstore is something to wait for.
    if (view->memstores.size() > 1) {
      any_sealed = true;
      pressure.flush = std::max(pressure.flush,
                                Ramp(bytes, 2 * options.memstore_size, 3 * options.memstore_size));
    }
    if (options.auto_compaction) {
      pressure.compaction =
          std::max(pressure.compaction, Ramp(view->runs.size(), kSlowRuns, kMostRuns));
    }
  }
  const size_t limit = context_.budget.limit();
  if (any_sealed)
    pressure.flush = std::max(pressure.flush, Ramp(reserved, limit / 2, limit / 4 * 3));
  return pressure;
}

Status Throttle::Assess(FamilyState& family) {
  const Pressure pressure = Measure();
  if (pressure.flush == 0 && pressure.compaction == 0) {
    unpaid_bytes_ = 0;
    return {};
  }
  const auto start = context_.clock->SteadyNow();
  Status status = Hold(pressure);
  const auto held =
      std::chrono::duration_cast<std::chrono::microseconds>(context_.clock->SteadyNow() - start);
  family.counters().Local().Add(Metric::kStallMicros, static_cast<uint64_t>(held.count()));
  return status;
}

// The bytes stay unpaid during a stop, so that every writer comes here and waits.
Status Throttle::Hold(Pressure pressure) {
  if (pressure.flush >= 1)
    TAMIS_RETURN_IF_ERROR(context_.flush.RunUntil([this] { return Measure().flush < 1; }));
  if (pressure.compaction >= 1) {
    TAMIS_RETURN_IF_ERROR(
        context_.compaction.RunUntil([this] { return Measure().compaction < 1; }));
  }
  const double level = std::max(pressure.flush, pressure.compaction);
  const auto bytes = static_cast<double>(unpaid_bytes_.exchange(0));
  const auto delay = static_cast<int64_t>(level * level * bytes * kSlowestMicrosForEachByte);
  if (level < 1 && delay > 0) context_.executor->Sleep(std::chrono::microseconds(delay));
  return {};
}

}  // namespace tamis::internal
