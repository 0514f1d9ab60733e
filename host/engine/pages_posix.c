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

// Pages that were ever written are anonymous, whether in memory or swapped out.
int pages_scan(const char *memory, Range within, Range ranges[RANGES_MAX]) {
  struct page_region regions[RANGES_MAX];
  struct pm_scan_arg scan = {.size = sizeof scan,
                             .start = (uintptr_t)memory + within.start,
                             .end = (uintptr_t)memory + within.end,
                             .vec = (uintptr_t)regions,
                             .vec_len = RANGES_MAX,
                             .category_inverted = PAGE_IS_FILE | PAGE_IS_PFNZERO,
                             .category_mask = PAGE_IS_FILE | PAGE_IS_PFNZERO,
                             .category_anyof_mask = PAGE_IS_PRESENT | PAGE_IS_SWAPPED,
                             .return_mask = PAGE_IS_PRESENT};
  int count = ioctl(pagemap, PAGEMAP_SCAN, &scan);
  for (int i = 0; i < count; i++)
    ranges[i] = (Range){regions[i].start - (uintptr_t)memory, regions[i].end - (uintptr_t)memory};
  return count == RANGES_MAX || scan.walk_end == scan.end ? count : -1;
}

// The same, but slower. The scan needs Linux 6.7.
static int read_map(const char *memory, Range within, Range *ranges) {
  const uint64_t present = UINT64_C(1) << 63, swapped = present >> 1, of_file = present >> 2;
  uint64_t entries[1024];
  size_t page = (size_t)getpagesize();
  int count = 0;
  for (size_t at = within.start; at < within.end;) {
    size_t wanted = MIN((within.end - at) / page, COUNT_OF(entries));
    off_t offset = (off_t)(((uintptr_t)memory + at) / page * sizeof *entries);
    ssize_t got = pread(pagemap, entries, wanted * sizeof *entries, offset);
    if (got <= 0) return -1;
    for (size_t i = 0; i < (size_t)got / sizeof *entries; i++, at += page) {
      if (!(entries[i] & (present | swapped)) || entries[i] & of_file) continue;
      bool is_new = !count || ranges[count - 1].end != at;
      if (is_new && count == RANGES_MAX) return count;
      if (is_new) ranges[count++].start = at;
      ranges[count - 1].end = at + page;
    }
  }
  return count;
}

// Under an emulator, the map can be of other addresses or of pages of another size.
static bool finds_a_written_page(void) {
  Range ranges[RANGES_MAX];
  size_t page = (size_t)getpagesize();
  char *probe = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (probe == MAP_FAILED) return false;
  ((volatile char *)probe)[page] = 1;
  bool found = read_map(probe, (Range){0, 3 * page}, ranges) == 1 && ranges[0].start == page &&
               ranges[0].end == 2 * page;
  munmap(probe, 3 * page);
  return found;
}

bool pages_restore(char *memory, const char *image, size_t size, size_t most) {
  static atomic_bool map_is_right;
  Range ranges[RANGES_MAX], rest = {0, size};
  size_t total = 0;
  for (int count = RANGES_MAX; count == RANGES_MAX && rest.start < size;) {
    count = pages_scan(memory, rest, ranges);
    if (count < 0 && !map_is_right) map_is_right = finds_a_written_page();
    if (count < 0 && map_is_right) count = read_map(memory, rest, ranges);
    for (int i = 0; i < count; i++) total += ranges[i].end - ranges[i].start;
    if (count < 0 || total > most) return false;
    for (int i = 0; i < count; rest.start = ranges[i++].end)
      memcpy(memory + ranges[i].start, image + ranges[i].start, ranges[i].end - ranges[i].start);
  }
  return total > 0;
}

#else

void pages_init(void) {}

int pages_scan(const char *memory, Range within, Range ranges[RANGES_MAX]) {
  (void)memory, (void)within, (void)ranges;
  return -1;
}

bool pages_restore(char *memory, const char *image, size_t size, size_t most) {
  (void)memory, (void)image, (void)size, (void)most;
  return false;
}

#endif
