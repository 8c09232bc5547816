// Preloaded before Mesa's no-op shim, whose mmap ignores the address that a driver asks for. A kernel driver honours it,
// and VK_EXT_map_memory_placed depends on that. So this maps anywhere, and then moves the mapping.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/mman.h>

void *mmap64(void *address, size_t size, int protection, int flags, int file, off_t offset) {
  __typeof__(mmap64) *next = dlsym(RTLD_NEXT, "mmap64");
  if (!(flags & MAP_FIXED) || !(flags & MAP_SHARED)) return next(address, size, protection, flags, file, offset);
  void *anywhere = next(0, size, protection, flags & ~MAP_FIXED, file, offset);
  if (anywhere == MAP_FAILED) return MAP_FAILED;
  return mremap(anywhere, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, address);
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
  return mmap64(address, size, protection, flags, file, offset);
}
