#include "db/jobs/filter_budget.h"

#include <algorithm>
#include <cmath>

namespace tamis::internal {
namespace {

// A filter is fixed when its run is written, while the other runs go on changing. So the largest
// run gives up only a little, and small runs get more only while the family's average stays within
// kAverageAllowance times bits_per_key.
constexpr double kMostBitsGivenUp = 0.25;
constexpr double kMostBitsAdded = 10;
constexpr double kAverageAllowance = 1.025;

// The entropy, in bits, of the sizes of the runs once compaction has caught up. With
// auto_compaction a filter is sized for that state, and not for the many small runs that happen to
// be there when it is written.
constexpr double kSettledEntropy = 0.9;

// A Bloom filter needs this many more bits per key to halve its false-positive rate.
constexpr double kBloomBitsForEachHalving = 1.6;

double ShareBits(const FamilyOptions& options, double bits_for_each_halving, uint64_t keys,
                 std::span<const RunFilter> others) {
  const double average = options.bits_per_key;
  const auto own = static_cast<double>(std::max<uint64_t>(keys, 1));
  double total = own;
  double entries = own;
  double spent = 0;
  double weighted_logs = own * std::log2(own);
  for (const RunFilter& run : others) {
    const auto size = static_cast<double>(std::max<uint64_t>(run.keys, 1));
    total += size;
    weighted_logs += size * std::log2(size);
    entries += static_cast<double>(run.entries);
    spent += 8 * static_cast<double>(run.filter_bytes);
  }
  const double entropy = std::log2(total) - weighted_logs / total;
  const double halvings = std::log2(total / own) -
                          (options.auto_compaction ? std::min(entropy, kSettledEntropy) : entropy);
  const double affordable = (kAverageAllowance * average * entries - spent) / own;
  const double most = std::clamp(affordable, average, average + kMostBitsAdded);
  return std::clamp(average + halvings * bits_for_each_halving,
                    std::max(1.0, average - kMostBitsGivenUp), most);
}

}  // namespace

FilterPlan PlanFilter(const FamilyOptions& options, uint64_t keys,
                      std::span<const RunFilter> others, bool from_flush) {
  if (options.filter == FilterKind::kNone) return {ChunkKind::kNone};
  FilterPlan plan;
  // A filter is provisional only if its table will soon be merged. That never happens to a flush
  // that overlaps no other run, or without auto_compaction.
  plan.provisional = options.filter == FilterKind::kAuto && from_flush && options.auto_compaction &&
                     !others.empty();
  const bool bloom = plan.provisional || options.filter == FilterKind::kBloom;
  plan.kind = bloom ? ChunkKind::kBloom : ChunkKind::kRibbon;
  plan.bits_per_key = ShareBits(options, bloom ? kBloomBitsForEachHalving : 1, keys, others);
  return plan;
}

}  // namespace tamis::internal
