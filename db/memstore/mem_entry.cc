#include "db/memstore/mem_entry.h"

#include <new>

namespace tamis::internal {
namespace {

// It has the sequence of the version in front of it, so a search never stops here. The `far`
// pointers span 1, 3, 7, 15... shortcuts, as the digits of a skew binary number do.
struct Shortcut : MemEntry {
  const Shortcut* previous;  // null in the oldest
  const Shortcut* far;       // the oldest points to itself
  uint64_t number;           // how many older shortcuts there are
};

bool IsShortcut(const MemEntry& entry) { return (entry.tag & MemEntry::kShortcut) != 0; }

}  // namespace

void MemEntry::Supersede(const MemEntry& previous, Arena& arena) {
  const uint64_t depth = ((previous.tag & kDepth) + 2) & kDepth;
  tag |= depth;
  next = &previous;
  if (depth != 0) return;

  const MemEntry* last = next;
  while (last != nullptr && !IsShortcut(*last)) last = last->next;
  const auto* before = static_cast<const Shortcut*>(last);
  auto* shortcut = new (arena.Allocate(sizeof(Shortcut), alignof(Shortcut)))
      Shortcut{{next, sequence() << 8 | kShortcut, 0, 0}, before, before, 0};
  if (before == nullptr) {
    shortcut->far = shortcut;
  } else {
    shortcut->number = before->number + 1;
    const Shortcut* far = before->far;
    if (before->number - far->number == far->number - far->far->number) shortcut->far = far->far;
  }
  next = shortcut;
}

const MemEntry* MemEntry::SearchOlder(Sequence visible) const {
  const MemEntry* entry = this;
  for (; entry != nullptr && entry->sequence() > visible; entry = entry->next) {
    if (!IsShortcut(*entry)) continue;
    const auto* shortcut = static_cast<const Shortcut*>(entry);
    while (shortcut->previous != nullptr && shortcut->previous->sequence() > visible)
      shortcut = shortcut->far->sequence() > visible ? shortcut->far : shortcut->previous;
    entry = shortcut;
  }
  return entry;
}

}  // namespace tamis::internal
