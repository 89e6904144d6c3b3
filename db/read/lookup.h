// The read of one key. It asks the memstores and then the runs, from the newest, until one answers.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/tree/family_state.h"
#include "db/tree/timeline.h"
#include "tamis/inspect.h"
#include "tamis/status.h"

namespace tamis::internal {

struct LookupRequest {
  std::string_view key;
  std::optional<Sequence> snapshot = std::nullopt;
  bool fill_cache = true;
  // These receive the value and its TTL, unless they are null.
  std::string* value = nullptr;
  std::optional<std::chrono::milliseconds>* ttl = nullptr;
  bool filters_only = false;  // The read takes a "maybe" for a yes, and reads no data.
  // The key will probably be written next, so its place in the memstore is fetched meanwhile.
  bool before_write = false;
  std::optional<uint64_t> now =
      std::nullopt;            // the time by which values expire, if not the present
  uint64_t* expiry = nullptr;  // It receives the value's expiry, or 0, unless it is null.
};

// Says whether the key is present. If resident filters reject it, this takes no lock, allocates
// nothing and makes no system call.
Result<bool> Lookup(Timeline& timeline, FamilyState& family, const LookupRequest& request);

// Does the same read, and also says in `steps` what it did.
Result<bool> Lookup(Timeline& timeline, FamilyState& family, const LookupRequest& request,
                    std::vector<ReadStep>& steps);

}  // namespace tamis::internal
