#include "engine/pages.h"

#include <stdint.h>

#ifdef __linux__
#include <linux/fs.h>
#endif

#ifdef PAGEMAP_SCAN

#include "base/os.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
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

// These two list the pages that were ever written: those are anonymous, whether in memory or
// swapped out. They return how many regions there are, REGIONS_MAX for too many, or -1.
static int scan_regions(const char *memory, size_t size, struct page_region *regions) {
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
  return count < 0 || scan.walk_end == scan.end ? count : REGIONS_MAX;
}

// Slower, but the scan needs Linux 6.7.
static int read_regions(const char *memory, size_t size, struct page_region *regions) {
  const uint64_t present = UINT64_C(1) << 63, swapped = present >> 1, of_file = present >> 2;
  uint64_t entries[1024];
  size_t page = (size_t)getpagesize();
  int count = 0;
  for (uintptr_t at = (uintptr_t)memory, end = at + size; at < end;) {
    size_t wanted = MIN((end - at) / page, COUNT_OF(entries));
    ssize_t got =
        pread(pagemap, entries, wanted * sizeof *entries, (off_t)(at / page * sizeof *entries));
    if (got <= 0) return -1;
    for (size_t i = 0; i < (size_t)got / sizeof *entries; i++, at += page) {
      if (!(entries[i] & (present | swapped)) || entries[i] & of_file) continue;
      if (!count || regions[count - 1].end != at) regions[count++].start = at;
      if (count == REGIONS_MAX) return count;
      regions[count - 1].end = at + page;
    }
  }
  return count;
}

// Under an emulator, the map can be of other addresses or of pages of another size.
static bool finds_a_written_page(void) {
  struct page_region regions[REGIONS_MAX];
  size_t page = (size_t)getpagesize();
  char *probe = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (probe == MAP_FAILED) return false;
  ((volatile char *)probe)[page] = 1;
  bool found = read_regions(probe, 3 * page, regions) == 1 &&
               regions[0].start == (uintptr_t)probe + page &&
               regions[0].end == regions[0].start + page;
  munmap(probe, 3 * page);
  return found;
}

bool pages_restore(char *memory, const char *image, size_t size) {
  static atomic_bool map_is_right;
  struct page_region regions[REGIONS_MAX];
  int count = scan_regions(memory, size, regions);
  if (count < 0 && !map_is_right) map_is_right = finds_a_written_page();
  if (count < 0 && map_is_right) count = read_regions(memory, size, regions);
  if (count <= 0 || count == REGIONS_MAX) return false;
  size_t total = 0;
  for (int i = 0; i < count; i++) total += regions[i].end - regions[i].start;
  if (total > RESTORED_MAX) return false;
  for (int i = 0; i < count; i++) {
    size_t offset = regions[i].start - (uintptr_t)memory;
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
