// Finds out whether keys have been written since some sequence. The tree itself is the record:
// while a snapshot lives, every later write keeps its own sequence through flushes and merges. So
// nothing has to be remembered of other writers, however much they write. Only a write that leaves
// an absent key absent may vanish, with a table that holds nothing live.
//
// Memstores and tables that are older than the sequence are passed without a look.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "db/memstore/memstore.h"
#include "db/tree/family_state.h"
#include "db/tree/view.h"
#include "tamis/key_range.h"
#include "tamis/status.h"

namespace tamis::internal {

// Returns the last write to `key` that the memstore has. A range delete comes as a delete.
std::optional<Row> LastWriteIn(const Memstore& memstore, std::string_view key);

// These two look only at memory. The second returns a key of `range` that was written.
bool HasChanged(const Memstore& memstore, std::string_view key, Sequence since);
std::optional<std::string> FindChange(const Memstore& memstore, const KeyRange& range,
                                      Sequence since);

// These do the same for a view of the family, and may read its tables. The caller holds a snapshot
// that is no later than `since`.
Result<bool> HasChanged(FamilyState& family, const View& view, std::string_view key,
                        Sequence since);
Result<std::optional<std::string>> FindChange(FamilyState& family, const View& view,
                                              const KeyRange& range, Sequence since);

}  // namespace tamis::internal
