#include "db/memstore/range_delete_list.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace tamis::internal {

size_t RangeDeleteList::Add(RangeDelete range, Arena& arena) {
  const size_t key_bytes = range.begin.size() + range.end.size();
  char* const begin = arena.Allocate(key_bytes, 1);
  char* const end = std::ranges::copy(range.begin, begin).out;
  std::ranges::copy(range.end, end);
  range = {{begin, range.begin.size()}, {end, range.end.size()}, range.sequence};

  const Node* const previous = newest_.load(std::memory_order_acquire);
  const size_t number = previous != nullptr ? previous->number + 1 : 1;
  std::vector<RangeDelete> layer = {range};
  const Node* before = previous;
  for (; before != nullptr && before->number > (number & (number - 1));
       before = before->before_layer) {
    layer.insert(layer.end(), before->layer.begin(), before->layer.end());
  }
  layer = Flatten(std::move(layer));

  const size_t size = sizeof(Node) + layer.size() * sizeof(RangeDelete);
  char* const memory = arena.Allocate(size, alignof(Node));
  auto* const fragments = reinterpret_cast<RangeDelete*>(memory + sizeof(Node));
  std::uninitialized_copy(layer.begin(), layer.end(), fragments);
  newest_.store(new (memory) Node{range, number, previous, before, {fragments, layer.size()}},
                std::memory_order_release);
  return key_bytes + size;
}

const RangeDeleteList::Node* RangeDeleteList::NewestVisible(Sequence visible) const {
  const auto too_new = [visible](const Node* node) {
    return node != nullptr && node->own.sequence > visible;
  };
  const Node* node = newest_.load(std::memory_order_acquire);
  while (too_new(node)) node = too_new(node->before_layer) ? node->before_layer : node->previous;
  return node;
}

bool RangeDeleteList::Ask(Coverage& coverage, std::string_view key, Sequence visible) const {
  for (const Node* node = NewestVisible(visible); node != nullptr; node = node->before_layer) {
    if (coverage.Ask(node->layer, key, visible)) return true;
  }
  return false;
}

std::vector<RangeDelete> RangeDeleteList::UpTo(Sequence visible) const {
  std::vector<RangeDelete> ranges;
  for (const Node* node = NewestVisible(visible); node != nullptr; node = node->previous)
    ranges.push_back(node->own);
  return ranges;
}

}  // namespace tamis::internal
