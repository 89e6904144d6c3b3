#pragma once

#include <cstdint>

namespace tamis::test {

// Rises with each allocation that this thread makes.
uint64_t AllocationCount();

}  // namespace tamis::test
