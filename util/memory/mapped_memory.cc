#include "util/memory/mapped_memory.h"

#include <sys/mman.h>

#include <new>

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) (static_cast<void>(start), static_cast<void>(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ASAN_POISON_MEMORY_REGION(start, size)
#endif

namespace tamis::internal {

void Unmapper::operator()(char* memory) const {
  MarkInUse(memory, size);
  munmap(memory, size);
}

MappedMemory MapMemory(size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<char*>(memory), Unmapper{size}};
}

void Populate([[maybe_unused]] const MappedMemory& memory) {
#ifdef MADV_POPULATE_WRITE
  madvise(memory.get(), memory.get_deleter().size, MADV_POPULATE_WRITE);
#endif
}

void MarkFree(const char* memory, size_t size) { ASAN_POISON_MEMORY_REGION(memory, size); }
void MarkInUse(const char* memory, size_t size) { ASAN_UNPOISON_MEMORY_REGION(memory, size); }

}  // namespace tamis::internal
