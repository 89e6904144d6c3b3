#include "table/range_deletes.h"

#include <functional>
#include <iterator>
#include <map>
#include <queue>
#include <utility>

#include "util/coding.h"

namespace tamis::internal {
namespace {

constexpr size_t kLayersInGroup = 8;

}  // namespace

std::vector<RangeDelete> Flatten(std::vector<RangeDelete> deletes) {
  std::ranges::sort(deletes, {}, &RangeDelete::begin);
  const auto older = [](const RangeDelete& a, const RangeDelete& b) {
    return a.sequence < b.sequence;
  };
  std::priority_queue<RangeDelete, std::vector<RangeDelete>, decltype(older)> begun;
  std::vector<RangeDelete> layer;
  std::string_view reached;
  for (auto next = deletes.begin(); next != deletes.end() || !begun.empty();) {
    if (begun.empty()) reached = next->begin;
    while (next != deletes.end() && next->begin <= reached) begun.push(*next++);
    while (!begun.empty() && begun.top().end <= reached) begun.pop();
    if (begun.empty()) continue;
    const RangeDelete& newest = begun.top();
    const std::string_view end =
        next != deletes.end() ? std::min(newest.end, next->begin) : newest.end;
    if (!layer.empty() && layer.back().sequence == newest.sequence && layer.back().end == reached) {
      layer.back().end = end;
    } else {
      layer.push_back({reached, end, newest.sequence});
    }
    reached = end;
  }
  return layer;
}

bool Coverage::Ask(std::span<const RangeDelete> layer, std::string_view key, Sequence visible) {
  const auto next = std::ranges::upper_bound(layer, key, {}, &RangeDelete::end);
  if (next == layer.end() || key < next->begin) {
    if (next != layer.begin()) BeginBy(std::prev(next)->end);
    if (next != layer.end()) EndBy(next->begin);
    return false;
  }
  BeginBy(next->begin);
  EndBy(next->end);
  if (next->sequence <= visible) sequence = next->sequence;
  return next->sequence <= visible;
}

RangeDeletes::RangeDeletes(std::span<const RangeDelete> deletes,
                           std::span<const Sequence> snapshots) {
  std::map<size_t, std::vector<RangeDelete>, std::greater<>> by_snapshot;
  for (const RangeDelete& range : deletes)
    by_snapshot[FirstSnapshotToSee(range.sequence, snapshots)].push_back(range);
  for (auto& [snapshot, ranges] : by_snapshot) layers_.push_back(Flatten(std::move(ranges)));
  BuildTiers();
}

void RangeDeletes::BuildTiers() {
  if (layers_.size() <= kLayersInGroup) return;
  for (const std::vector<RangeDelete>& layer : layers_) {
    newest_.push_back(0);
    for (const RangeDelete& fragment : layer)
      newest_.back() = std::max(newest_.back(), fragment.sequence);
  }
  for (const Layers* below = &layers_; below->size() > 1; below = &tiers_.back()) {
    Layers tier((below->size() + kLayersInGroup - 1) / kLayersInGroup);
    for (size_t i = 0; i < below->size(); ++i)
      std::ranges::copy((*below)[i], std::back_inserter(tier[i / kLayersInGroup]));
    for (std::vector<RangeDelete>& group : tier) group = Flatten(std::move(group));
    tiers_.push_back(std::move(tier));
  }
}

bool RangeDeletes::Ask(Coverage& coverage, std::string_view key, Sequence visible) const {
  size_t next = PartitionPoint(newest_.size(), [&](size_t i) { return newest_[i] > visible; });
  // The reader sees all the layers from `next` on, and perhaps a part of the one before.
  if (next > 0 && coverage.Ask(layers_[next - 1], key, visible)) return true;
  for (size_t tier = 0;; ++tier, next /= kLayersInGroup) {
    const Layers& layers = tier == 0 ? layers_ : tiers_[tier - 1];
    const bool top = tier == tiers_.size();
    for (; next < layers.size() && (top || next % kLayersInGroup != 0); ++next) {
      if (coverage.Ask(layers[next], key, visible)) return true;
    }
    if (next == layers.size()) return false;
  }
}

std::string RangeDeletes::Encode() const {
  std::string out;
  for (const std::vector<RangeDelete>& layer : layers_) {
    PutVarint(out, layer.size());
    for (const RangeDelete& fragment : layer) {
      PutString(out, fragment.begin);
      PutString(out, fragment.end);
      PutVarint(out, fragment.sequence);
    }
  }
  return out;
}

std::optional<RangeDeletes> RangeDeletes::Decode(std::string bytes) {
  RangeDeletes deletes;
  deletes.bytes_ = std::make_shared<std::string>(std::move(bytes));
  for (Decoder in(*deletes.bytes_); !in.done();) {
    std::vector<RangeDelete>& layer = deletes.layers_.emplace_back();
    for (uint64_t left = in.Varint(); left > 0 || layer.empty(); --left) {
      const RangeDelete fragment{in.String(), in.String(), in.VarintUpTo(kMaxSequence)};
      if (left == 0 || fragment.sequence == 0 || fragment.begin >= fragment.end ||
          (!layer.empty() && fragment.begin < layer.back().end)) {
        return std::nullopt;
      }
      layer.push_back(fragment);
    }
    layer.shrink_to_fit();
  }
  deletes.BuildTiers();
  return deletes;
}

size_t RangeDeletes::memory_bytes() const {
  size_t bytes = bytes_ != nullptr ? bytes_->capacity() : 0;
  for (const std::vector<RangeDelete>& layer : layers_) bytes += layer.size() * sizeof(RangeDelete);
  for (const Layers& tier : tiers_) {
    for (const std::vector<RangeDelete>& group : tier) bytes += group.size() * sizeof(RangeDelete);
  }
  return bytes + newest_.size() * sizeof(Sequence);
}

std::vector<RangeDelete> RangeDeletes::Within(std::string_view begin,
                                              std::optional<std::string_view> end) const {
  std::vector<RangeDelete> parts;
  for (const std::vector<RangeDelete>& layer : layers_) {
    for (auto next = std::ranges::upper_bound(layer, begin, {}, &RangeDelete::end);
         next != layer.end(); ++next) {
      const RangeDelete part{std::max(begin, next->begin),
                             std::min(end.value_or(next->end), next->end), next->sequence};
      if (part.begin >= part.end) break;
      parts.push_back(part);
    }
  }
  return parts;
}

}  // namespace tamis::internal
