#include "tamis/clock.h"

namespace tamis {
namespace {

class SystemClock final : public Clock {
 public:
  std::chrono::system_clock::time_point Now() override { return std::chrono::system_clock::now(); }
};

}  // namespace

std::shared_ptr<Clock> Clock::Default() { return std::make_shared<SystemClock>(); }

}  // namespace tamis
