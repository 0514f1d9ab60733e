// Mappings are blocks of the heap, so a file's is a copy. The kernel keeps one that is shared and
// can be written the same as its file.
#include "runtime.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Mapping {
  struct Mapping *next;
  char *start;
  size_t size;
  bool is_shared;
} Mapping;

static Mapping *mappings;

long sys_mmap(size_t size, int protection, int flags, int fd, off_t offset) {
  bool has_file = !(flags & MAP_ANONYMOUS);
  if (!size || flags & MAP_FIXED) return -EINVAL;
  if (size > INT32_MAX) return -ENOMEM;
  bool is_shared = has_file && flags & MAP_SHARED && protection & PROT_WRITE;
  size = (size + PAGE_SIZE - 1) & -PAGE_SIZE;
  char *start = aligned_alloc(PAGE_SIZE, size + sizeof(Mapping));
  if (!start) return -ENOMEM;
  long result = has_file ? __syscall(SYS_pread, fd, start, size, __SYSCALL_LL_E(offset)) : 0;
  if (result >= 0) memset(start + result, 0, size - (size_t)result);
  if (result >= 0 && is_shared)
    result = sys_kernel(AMLA_SYS_map, fd, (long)start, (long)size, __SYSCALL_LL_E(offset), 0);
  if (result < 0) {
    free(start);
    return result == -ESPIPE || result == -EISDIR ? -ENODEV : result;
  }
  Mapping *mapping = (Mapping *)(start + size);
  *mapping = (Mapping){mappings, start, size, is_shared};
  mappings = mapping;
  return (long)start;
}

// Only a whole mapping can be given back.
long sys_munmap(void *address, size_t size) {
  for (Mapping **link = &mappings; *link; link = &(*link)->next) {
    if ((*link)->start != address || size + PAGE_SIZE <= (*link)->size) continue;
    if ((*link)->is_shared) sys_call(AMLA_SYS_unmap, (long)address, 0, 0);
    *link = (*link)->next;
    free(address);
    return 0;
  }
  return -EINVAL;
}
