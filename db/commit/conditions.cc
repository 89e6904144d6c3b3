#include "db/commit/conditions.h"

#include <string>

#include "db/log/operation.h"
#include "db/read/lookup.h"
#include "util/error.h"
#include "util/hash.h"

namespace tamis::internal {

Status JudgeConditions(Timeline& timeline, const Batch& batch) {
  std::string value;
  size_t number = 1;
  for (Decoder in(batch.conditions); !in.done(); ++number) {
    const Operation expected = DecodeOperation(in);
    FamilyState& family = batch.FamilyOf(expected.family);
    // For a key that should be absent, a page is read only on a false positive.
    TAMIS_ASSIGN_OR_RETURN(const bool present,
                           Lookup(timeline, family,
                                  {.key = expected.key,
                                   .fill_cache = expected.has_value(),
                                   .value = expected.has_value() ? &value : nullptr,
                                   .before_write = true}));
    if (present == expected.has_value() && (!present || value == expected.value)) continue;
    family.counters().Local().Add(Metric::kConflicts);
    const std::string_view found = !present               ? "is absent"
                                   : expected.has_value() ? "has another value"
                                                          : "is present";
    return Error(StatusCode::kConflict, "condition ", number,
                 " of the batch does not hold: its key in family \"", family.name(), "\" ", found);
  }
  return {};
}

bool PendingKeys::MayAffect(std::span<const Batch* const> pending, const Batch& batch) {
  if (batch.conditions.empty()) return false;
  for (; batches_read_ < pending.size(); ++batches_read_) {
    for (Decoder in(pending[batches_read_]->operations); !in.done();) {
      const Operation operation = DecodeOperation(in);
      has_range_ |= !operation.names_one_key();
      hashes_.insert(HashKey(operation.key));
    }
  }
  for (Decoder in(batch.conditions); !in.done();) {
    if (has_range_ || hashes_.contains(HashKey(DecodeOperation(in).key))) return true;
  }
  return false;
}

}  // namespace tamis::internal
