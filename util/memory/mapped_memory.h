#pragma once

#include <cstddef>
#include <memory>

namespace tamis::internal {

struct Unmapper {
  size_t size;
  void operator()(char* memory) const;
};

// Memory straight from the kernel, so that freeing it really gives it back.
using MappedMemory = std::unique_ptr<char, Unmapper>;

// Throws std::bad_alloc, as `new` would.
MappedMemory MapMemory(size_t size);
// Has the kernel supply all the pages of `memory` now, which is cheaper than a fault for each. It
// leaves the contents alone, and does nothing before Linux 5.14.
void Populate(const MappedMemory& memory);

// Tells AddressSanitizer, if it is built in, whether pooled memory is in use.
void MarkFree(const char* memory, size_t size);
void MarkInUse(const char* memory, size_t size);

}  // namespace tamis::internal
