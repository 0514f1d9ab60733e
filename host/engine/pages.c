#include "engine/pages.h"

#include <stdint.h>

#ifdef __linux__
#include <linux/fs.h>
#endif

#ifdef PAGEMAP_SCAN

#include "base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#ifndef MREMAP_DONTUNMAP // glibc names it from 2.32
#define MREMAP_DONTUNMAP 4
#endif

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
static int scan_map(const char *memory, Range within, Range *ranges) {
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

int pages_scan(const char *memory, Range within, Range ranges[RANGES_MAX]) {
  static atomic_bool map_is_right;
  if (within.start >= within.end) return 0;
  int count = scan_map(memory, within, ranges);
  if (count >= 0) return count;
  if (!map_is_right) map_is_right = finds_a_written_page();
  return map_is_right ? read_map(memory, within, ranges) : -1;
}

// A kernel without huge pages does not know the advice.
bool pages_require_faults(char *start, size_t size) {
  return madvise(start, size, MADV_NOHUGEPAGE) == 0 || errno == EINVAL;
}

uint64_t pages_fault_count(void) {
  struct rusage usage;
  if (getrusage(RUSAGE_SELF, &usage) != 0 || !usage.ru_minflt) return 0;
  // A child of fork() counts from 0 again.
  return ((uint64_t)os_generation() << 48) + (uint64_t)(usage.ru_minflt + usage.ru_majflt);
}

// Frozen pages are a private mapping of a file in memory, which is never written. mremap can map
// that again, so no descriptor stays open, and a child of fork() has nothing that could change.
enum { MAP_AGAIN = MREMAP_MAYMOVE | MREMAP_DONTUNMAP };

// Before Linux 5.13 it cannot.
static bool can_map_again(char *frozen, size_t size) {
  char *again = mremap(frozen, size, size, MAP_AGAIN, NULL);
  return again != MAP_FAILED && munmap(again, size) == 0;
}

static bool write_whole(int file, AmlaBytes bytes) {
  // Writing past this limit would raise a signal.
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < bytes.size) return false;
  for (ssize_t written; bytes.size; bytes = bytes_drop(bytes, (size_t)written))
    if ((written = write(file, bytes.data, bytes.size)) <= 0) return false;
  return true;
}

char *pages_freeze(AmlaBytes pages) {
  int file = memfd_create("amla-shared", MFD_CLOEXEC);
  if (file < 0) return NULL;
  char *frozen =
      mmap(NULL, pages.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
  bool is_done =
      frozen != MAP_FAILED && can_map_again(frozen, pages.size) && write_whole(file, pages);
  close(file);
  if (!is_done && frozen != MAP_FAILED) munmap(frozen, pages.size);
  return is_done ? frozen : NULL;
}

void pages_map(char *target, char *frozen, size_t size) {
  if (mremap(frozen, size, size, MAP_AGAIN | MREMAP_FIXED, target) != MAP_FAILED) return;
  // It fails when the process has too many mappings, and may have removed the old pages by then.
  bool is_missing = msync(target, size, MS_ASYNC) != 0 && errno == ENOMEM;
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
  if (is_missing && mmap(target, size, PROT_READ | PROT_WRITE, flags, -1, 0) != target) abort();
  memcpy(target, frozen, size);
}

void pages_free(char *frozen, size_t size) { munmap(frozen, size); }

#else

void pages_init(void) {}

int pages_scan(const char *memory, Range within, Range ranges[RANGES_MAX]) {
  (void)memory, (void)within, (void)ranges;
  return -1;
}

bool pages_require_faults(char *start, size_t size) {
  (void)start, (void)size;
  return false;
}

uint64_t pages_fault_count(void) { return 0; }

char *pages_freeze(AmlaBytes pages) {
  (void)pages;
  return NULL;
}

void pages_map(char *target, char *frozen, size_t size) { memcpy(target, frozen, size); }

void pages_free(char *frozen, size_t size) { (void)frozen, (void)size; }

#endif
