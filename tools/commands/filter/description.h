#pragma once

#include "tamis/bloom_filter.h"
#include "tools/common/output.h"

namespace tamis::tools {

void DescribeFilter(const BloomFilter& filter, bool json, Output& out);
// On standard error.
void WarnIfOverfull(const BloomFilterInfo& info);

}  // namespace tamis::tools
