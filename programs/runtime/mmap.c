// Mappings are blocks of the heap, so a file's is a copy, and a shared one cannot be written.
#include "runtime.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Mapping {
  struct Mapping *next;
  char *start;
  size_t size;
} Mapping;

static Mapping *mappings;

long sys_mmap(size_t size, int protection, int flags, int fd, off_t offset) {
  bool has_file = !(flags & MAP_ANONYMOUS);
  if (!size || flags & MAP_FIXED) return -EINVAL;
  if (has_file && flags & MAP_SHARED && protection & PROT_WRITE) return -ENODEV;
  size = (size + PAGE_SIZE - 1) & -PAGE_SIZE;
  char *start = aligned_alloc(PAGE_SIZE, size + sizeof(Mapping));
  if (!start) return -ENOMEM;
  long filled = has_file ? __syscall(SYS_pread, fd, start, size, __SYSCALL_LL_E(offset)) : 0;
  if (filled < 0) {
    free(start);
    return filled == -ESPIPE || filled == -EISDIR ? -ENODEV : filled;
  }
  memset(start + filled, 0, size - (size_t)filled);
  Mapping *mapping = (Mapping *)(start + size);
  *mapping = (Mapping){mappings, start, size};
  mappings = mapping;
  return (long)start;
}

// Only a whole mapping can be given back.
long sys_munmap(void *address, size_t size) {
  for (Mapping **link = &mappings; *link; link = &(*link)->next) {
    if ((*link)->start != address || size + PAGE_SIZE <= (*link)->size) continue;
    *link = (*link)->next;
    free(address);
    return 0;
  }
  return -EINVAL;
}
