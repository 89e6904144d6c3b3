#pragma once

#include <cstdint>
#include <optional>

#include "db/jobs/compaction/picker.h"
#include "tamis/statistics.h"

namespace tamis::internal {

// Tells from a family's counts whether its writes have paused, or its reads dominate.
class PaceGauge {
 public:
  // Once a period. Says whether it needs another, though no write may come to ask for it.
  bool Sample(const Statistics& counts) {
    before_last_ = last_;
    last_ = ActivityOf(counts);
    return !before_last_ || before_last_->writes != last_->writes;
  }

  // Since the sample before last, so over a whole period at least.
  Pace pace(const Statistics& counts) const {
    if (!before_last_) return Pace::kBusy;
    const Activity now = ActivityOf(counts);
    const bool quiet = (now.writes - before_last_->writes) * kQuietReadsForEachWrite <=
                       now.reads - before_last_->reads;
    return quiet ? Pace::kQuiet : Pace::kBusy;
  }

 private:
  static constexpr uint64_t kQuietReadsForEachWrite = 8;

  struct Activity {
    uint64_t writes;
    uint64_t reads;
  };
  static Activity ActivityOf(const Statistics& counts) {
    return {counts[Metric::kKeysWritten], counts[Metric::kLookups] + counts[Metric::kSeeks]};
  }

  std::optional<Activity> last_;
  std::optional<Activity> before_last_;
};

}  // namespace tamis::internal
