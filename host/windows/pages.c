// Windows cannot say which pages of an instance were written, so none is used again.
#include "engine/pages.h"

void pages_init(void) {}

bool pages_restore(char *memory, const char *image, size_t size) {
  (void)memory, (void)image, (void)size;
  return false;
}
