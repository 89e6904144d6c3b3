#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "examples/cache_guard/items.h"

namespace tamis::guard {

struct FilterSize {
  std::optional<uint64_t> capacity;  // by default, a quarter more than the rows there are
  double rate;
};

// A filter of the ids in a table. All who write to the table must do so through one of these.
class IdFilter {
 public:
  // Both build the filter from the table. A local one serves one process, and a shared one many.
  static std::unique_ptr<IdFilter> Local(Items& items, const FilterSize& size);
  static std::unique_ptr<IdFilter> Shared(Items& items, const FilterSize& size,
                                          const std::string& redis_url);
  virtual ~IdFilter() = default;

  // Nullopt if the filter cannot be asked.
  virtual std::optional<bool> MayExist(std::string_view id) = 0;
  // Stores the row once the filter has its id. False, with nothing stored, if it cannot be told: a
  // filter that came back without the id would hide the row.
  virtual bool Put(std::string_view id, std::string_view value) = 0;
};

}  // namespace tamis::guard
