// Range deletes, in the form that a read searches.
//
// Cutting overlapping ranges into fragments that each list every sequence would take quadratic
// room. But between two snapshots only the newest delete of a key matters. So the deletes between
// each two snapshots become one *layer* of disjoint fragments, and the whole stays linear.
//
// With many snapshots there are many layers, and a read cannot afford to ask each. So in memory
// every eight layers are also flattened into one, every eight of those again, and so on. A reader
// sees all layers from some point on, and a few of the flattened ones cover those.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/row.h"
#include "util/keys.h"

namespace tamis::internal {

// Hides the versions below `sequence` of the keys in [begin, end), which is not empty.
struct RangeDelete {
  std::string_view begin;
  std::string_view end;
  Sequence sequence = 0;
};

// Returns the layer that gives each key the newest of `deletes` over it.
std::vector<RangeDelete> Flatten(std::vector<RangeDelete> deletes);

// The newest range delete over one key, and a stretch [begin, end) around the key for which the
// answer is the same. A reader asks layer after layer, from the newest, until Ask returns true.
struct Coverage {
  bool Ask(std::span<const RangeDelete> layer, std::string_view key, Sequence visible);

  void BeginBy(std::string_view key) { begin = std::max(begin, key); }
  void EndBy(std::string_view key) { end = std::min(end.value_or(key), key); }
  bool Contains(std::string_view key) const {
    return CompareKeys(key, begin) >= 0 && (!end || CompareKeys(key, *end) < 0);
  }

  std::string_view begin;
  std::optional<std::string_view> end;  // present if `sequence` is
  Sequence sequence = 0;                // 0 if there is no delete
};

class RangeDeletes {
 public:
  RangeDeletes() = default;
  // `snapshots` are in rising order. The keys of `deletes` must outlive the result.
  RangeDeletes(std::span<const RangeDelete> deletes, std::span<const Sequence> snapshots);

  //   for each layer: varint count | count x (string begin | string end | varint sequence)
  std::string Encode() const;
  // Returns nullopt if the bytes are malformed. The result owns its keys.
  static std::optional<RangeDeletes> Decode(std::string bytes);

  bool empty() const { return layers_.empty(); }
  // The newest layer comes first, and none is empty.
  const std::vector<std::vector<RangeDelete>>& layers() const { return layers_; }
  size_t memory_bytes() const;

  bool Ask(Coverage& coverage, std::string_view key, Sequence visible) const;
  Sequence NewestOver(std::string_view key, Sequence visible) const {
    if (empty()) [[likely]]
      return 0;
    Coverage coverage;
    Ask(coverage, key, visible);
    return coverage.sequence;
  }

  // Returns the parts of the fragments that lie in [begin, end).
  std::vector<RangeDelete> Within(std::string_view begin,
                                  std::optional<std::string_view> end = std::nullopt) const;

 private:
  using Layers = std::vector<std::vector<RangeDelete>>;
  void BuildTiers();

  Layers layers_;
  // The first tier has the flattened groups of `layers_`, and each other those of the tier before.
  // These two are empty if the layers are few.
  std::vector<Layers> tiers_;
  std::vector<Sequence> newest_;              // of each layer
  std::shared_ptr<const std::string> bytes_;  // null unless it was decoded
};

}  // namespace tamis::internal
