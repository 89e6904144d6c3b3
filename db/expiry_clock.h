#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

#include "tamis/clock.h"

namespace tamis::internal {

// The time by which values expire, in milliseconds since 1970. It follows the Clock, but never
// back: a compaction may have dropped what had expired, so the rest must not return. While the
// Clock is behind, it goes on by the steady clock, so that values still expire. It starts with the
// first TTL, so a database that has none never asks the Clock, and keeps no trace of one that was
// wrong. Any thread may call.
class ExpiryClock {
 public:
  explicit ExpiryClock(Clock& clock) : clock_(clock) {}

  // Zero if no value has ever had a TTL. A read asks after it has taken its view and sequence.
  uint64_t Now() { return latest() == 0 ? 0 : Start(); }
  // Now, for a write with a TTL.
  uint64_t Start() {
    const int64_t time = std::max<int64_t>(Millis(clock_.Now()), 1);
    const auto seen = static_cast<int64_t>(latest());
    int64_t lead = lead_.load();
    if (time >= seen) {
      if (lead != kNoLead) lead_ = kNoLead;
      return AdvanceTo(static_cast<uint64_t>(time));
    }
    const int64_t steady = Millis(clock_.SteadyNow());
    if (lead == kNoLead) lead_ = lead = seen - steady;
    return AdvanceTo(static_cast<uint64_t>(std::max(steady + lead, seen)));
  }

  // For the manifest.
  uint64_t latest() const { return latest_.load(); }
  uint64_t AdvanceTo(uint64_t time) {
    uint64_t seen = latest();
    while (seen < time && !latest_.compare_exchange_weak(seen, time)) {
    }
    return std::max(seen, time);
  }

 private:
  static constexpr int64_t kNoLead = INT64_MIN;

  template <class TimePoint>
  static int64_t Millis(TimePoint time) {
    return std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
  }

  Clock& clock_;
  std::atomic<int64_t> lead_ = kNoLead;  // over the steady clock, while the Clock is behind
  std::atomic<uint64_t> latest_ = 0;
};

// For an `expiry` that is 0 or after `now`.
inline std::optional<std::chrono::milliseconds> TimeLeft(uint64_t expiry, uint64_t now) {
  if (expiry == 0) return std::nullopt;
  return std::chrono::milliseconds(std::min<uint64_t>(expiry - now, INT64_MAX));
}

}  // namespace tamis::internal
