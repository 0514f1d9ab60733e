// Windows cannot say which pages of an instance were written, so none is used again.
#include "engine/pages.h"

void pages_init(void) {}

int pages_scan(const char *memory, Range within, Range ranges[RANGES_MAX]) {
  (void)memory, (void)within, (void)ranges;
  return -1;
}

bool pages_restore(char *memory, const char *image, size_t size, size_t most) {
  (void)memory, (void)image, (void)size, (void)most;
  return false;
}
