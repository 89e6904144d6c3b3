// The point read.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/engine/context.h"
#include "db/tree/family_state.h"
#include "tamis/inspect.h"
#include "tamis/status.h"

namespace tamis::internal {

struct LookupRequest {
  std::string_view key;
  std::optional<Sequence> snapshot = std::nullopt;
  bool fill_cache = true;
  std::string* value = nullptr;                             // receives the value, unless null
  std::optional<std::chrono::milliseconds>* ttl = nullptr;  // likewise
  bool filters_only = false;  // take a "maybe" for a yes, and read no data
  // The key will probably be written next, so its place in the memstore is fetched meanwhile.
  bool before_write = false;
};

// Whether the key is present. If resident filters reject it, this takes no lock, allocates nothing
// and makes no system call.
Result<bool> Lookup(Context& context, FamilyState& family, const LookupRequest& request);

// The same read, which also says what it did.
Result<bool> Lookup(Context& context, FamilyState& family, const LookupRequest& request,
                    std::vector<ReadStep>& steps);

}  // namespace tamis::internal
