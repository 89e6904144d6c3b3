#include "tests/stress/random_faults.h"

namespace tamis::test {

RandomFaults::RandomFaults(uint64_t seed)
    : random_(seed),
      odds_(random_.OneOf<uint64_t>({0, 12, 40, 40, 150})),
      prone_(random_.OneIn(4) ? UINT64_MAX : random_.Next()),
      has_links_(!random_.OneIn(3)) {}

SimulatedFault RandomFaults::Draw(FileOp op) {
  using Kind = SimulatedFault::Kind;
  using Effect = SimulatedFault::Effect;
  if (op == FileOp::kLink && !has_links_) return {Kind::kIoError};
  if (op == failing_ && repeats_ > 0) {
    --repeats_;
  } else if (odds_ > 0 && (prone_ >> static_cast<int>(op) & 1) != 0 && random_.OneIn(odds_)) {
    failing_ = op;
    repeats_ = random_.OneOf<uint64_t>({0, 0, 0, 1, 4});
  } else {
    return {};
  }

  const bool opens = op == FileOp::kOpen || op == FileOp::kCreate || op == FileOp::kListDirectory ||
                     op == FileOp::kSyncDirectory || op == FileOp::kLock || op == FileOp::kOpenPins;
  if (opens && random_.OneIn(2)) return {Kind::kTooManyFiles};
  const bool needs_space = ChangesDisk(op) || op == FileOp::kClose;
  return {needs_space && random_.OneIn(2) ? Kind::kNoSpace : Kind::kIoError,
          random_.OneOf({Effect::kNothing, Effect::kAll, Effect::kPart, Effect::kPartAndEvict})};
}

}  // namespace tamis::test
