#include "db/store/expiry_clock.h"

namespace tamis::internal {

void ExpiryClock::Resume(uint64_t time, uint64_t lead) {
  NoteStored(time, lead);
  const uint64_t seen = AdvanceTo(time);
  const uint64_t wall = seen != 0 ? WallMillis() : 0;
  if (wall >= seen) return;
  // A Clock that has made up over half of the lead was probably set right, as on a machine that
  // starts in 1970. Counting that jump as time that has passed would expire every value.
  const bool was_set = seen - wall < lead / 2;
  PassWithoutTheClock(was_set ? seen : std::max(seen, wall + lead), wall);
}

uint64_t ExpiryClock::PassWithoutTheClock(uint64_t seen, uint64_t wall) {
  const int64_t steady = Millis(clock_.SteadyNow());
  int64_t over_steady = over_steady_.load();
  if (over_steady == kFollowsClock)
    over_steady_ = over_steady = static_cast<int64_t>(seen) - steady;
  const uint64_t now =
      AdvanceTo(static_cast<uint64_t>(std::max(steady + over_steady, static_cast<int64_t>(seen))));
  if (Differ(now - wall, lead_)) lead_ = Differ(now, wall) ? now - wall : 0;
  return now;
}

}  // namespace tamis::internal
