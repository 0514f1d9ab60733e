// Linked into each fuzzed program, under every name in REFUSED of cmake/fuzz_programs.cmake.
#include <errno.h>

int refuse(void) {
  errno = EROFS;
  return -1;
}
