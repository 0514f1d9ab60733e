#include "engine/pages.h"

#include <stdint.h>

#ifdef __linux__
#include <linux/fs.h>
#endif

#ifdef PAGEMAP_SCAN

#include "base/os.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { REGIONS_MAX = 96, RESTORED_MAX = 640 << 10 };

static int pagemap = -1;

static void open_pagemap(void) {
  if (pagemap >= 0) close(pagemap);
  pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
}

void pages_init(void) {
  open_pagemap();
  // An inherited one would describe the parent.
  os_after_fork(open_pagemap);
}

// A page that was ever written is anonymous, whether in memory or swapped out. The scan needs
// Linux 6.7.
bool pages_restore(char *memory, const char *image, size_t size) {
  struct page_region regions[REGIONS_MAX];
  struct pm_scan_arg scan = {.size = sizeof scan,
                             .start = (uintptr_t)memory,
                             .end = (uintptr_t)memory + size,
                             .vec = (uintptr_t)regions,
                             .vec_len = REGIONS_MAX,
                             .category_inverted = PAGE_IS_FILE | PAGE_IS_PFNZERO,
                             .category_mask = PAGE_IS_FILE | PAGE_IS_PFNZERO,
                             .category_anyof_mask = PAGE_IS_PRESENT | PAGE_IS_SWAPPED,
                             .return_mask = PAGE_IS_PRESENT};
  int count = ioctl(pagemap, PAGEMAP_SCAN, &scan);
  if (count <= 0 || count == REGIONS_MAX || scan.walk_end != scan.end) return false;
  size_t total = 0;
  for (int i = 0; i < count; i++) total += regions[i].end - regions[i].start;
  if (total > RESTORED_MAX) return false;
  for (int i = 0; i < count; i++) {
    size_t offset = regions[i].start - scan.start;
    memcpy(memory + offset, image + offset, regions[i].end - regions[i].start);
  }
  return true;
}

#else

void pages_init(void) {}

bool pages_restore(char *memory, const char *image, size_t size) {
  (void)memory, (void)image, (void)size;
  return false;
}

#endif
