// Part of libunicode.c, whose own way of ordering combining marks is quadratic.
#include "lib/base/sort.h"
#include "lib/base/work.h"

enum { CODE_POINT_BITS = 21 };

static int compare_marks(const void *first, const void *second, void *unused) {
  return (*(const int *)first >> CODE_POINT_BITS) - (*(const int *)second >> CODE_POINT_BITS);
}

// While a run of marks is sorted, each has its class above its code point.
static void sort_cc(int *codes, int count) {
  for (int start = 0, end; start < count; start = end + 1) {
    int class;
    for (end = start; end < count && (class = unicode_get_cc(codes[end])); end++) {
      if (work_interrupted(4)) return;
      codes[end] |= class << CODE_POINT_BITS;
    }
    sort_stable(&sandbox_heap, codes + start, end - start, sizeof(int), compare_marks, NULL);
    for (int i = start; i < end; i++) codes[i] &= (1 << CODE_POINT_BITS) - 1;
  }
}
