#include "tools/commands/filter/description.h"

#include <cstdio>

#include <fmt/format.h>

namespace tamis::tools {

void DescribeFilter(const BloomFilter& filter, bool json, Output& out) {
  const BloomFilterInfo info = filter.Info();
  if (json) {
    out.WriteJson(Json::Object({{"estimated_keys", info.estimated_keys},
                                {"capacity", info.capacity},
                                {"grows", info.grows},
                                {"false_positive_rate", info.false_positive_rate},
                                {"target_rate", info.target_rate},
                                {"overfull", info.overfull},
                                {"bits", info.bits},
                                {"hash_count", info.hash_count},
                                {"fill", info.fill},
                                {"lowercase", filter.lowercase()}}));
  } else {
    out.Print("keys             about {}, with room for {}{}\n", info.estimated_keys, info.capacity,
              info.grows ? " until it grows" : "");
    out.Print("false positives  {:.3g}% now, with a target of {:.3g}%\n",
              100 * info.false_positive_rate, 100 * info.target_rate);
    out.Print("size             {} bytes, {:.1f}% of the bits set, {} for each key\n",
              info.bits / 8, 100 * info.fill, info.hash_count);
    if (filter.lowercase())
      out.Write("letters          lower case, as it was built with --lowercase\n");
  }
  WarnIfOverfull(info);
}

void WarnIfOverfull(const BloomFilterInfo& info) {
  if (!info.overfull) return;
  fmt::print(stderr,
             "tamis: the filter is overfull, with {:.3g}% false positives; build it again with "
             "--keys above {} or with --grow\n",
             100 * info.false_positive_rate, info.estimated_keys);
}

}  // namespace tamis::tools
