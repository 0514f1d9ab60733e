// The parts of the C library that musl leaves to each processor, or that differ here.
#include "lib/base/err.h"
#include "runtime.h"
#include "vfs/user.h"

#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

// NOLINTBEGIN(bugprone-reserved-identifier): musl's names
void *__libc_malloc(size_t size) { return malloc(size); }
void *__libc_calloc(size_t count, size_t each) { return calloc(count, each); }
void *__libc_realloc(void *block, size_t size) { return realloc(block, size); }
void __libc_free(void *block) { free(block); }
char *__strerror_l(int error, locale_t locale);

// In glibc's words, which are the commands' too.
char *strerror(int error) {
  switch (error) {
#define X(name, number, text)                                                                      \
  case number: return text;
    ERRORS(X)
#undef X
  case 0: return "Success";
  case ECHILD: return "No child processes";
  case ENOMEM: return "Cannot allocate memory";
  case EXDEV: return "Invalid cross-device link";
  case ENOTTY: return "Inappropriate ioctl for device";
  case EDOM: return "Numerical argument out of domain";
  case ERANGE: return "Numerical result out of range";
  case EDEADLK: return "Resource deadlock avoided";
  case EOVERFLOW: return "Value too large for defined data type";
  case EILSEQ: return "Invalid or incomplete multibyte or wide character";
  case ENOTSUP: return "Operation not supported";
  case ETIMEDOUT: return "Connection timed out";
  default: return __strerror_l(error, &libc.global_locale);
  }
}

// musl asks for these to load a locale's file, and to check access as another user.
const unsigned char *__map_file(const char *path, size_t *size) {
  (void)path, (void)size;
  return NULL;
}

int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...) {
  (void)function, (void)stack, (void)flags, (void)argument;
  return -ENOSYS;
}
// NOLINTEND(bugprone-reserved-identifier)

int setrlimit(int resource, const struct rlimit *limit) {
  return prlimit(0, resource, limit, NULL);
}

// What musl's files for users and groups call instead of fopen.
FILE *open_accounts(const char *path, const char *mode) {
  static char users[] =
      "root:x:0:0:root:/root:/bin/bash\n" VFS_USER ":x:1000:1000::" VFS_HOME ":/bin/bash\n";
  static char groups[] = "root:x:0:\n" VFS_USER ":x:1000:\n";
  _Static_assert(VFS_UID == 1000, "the numbers above");
  char *text = strcmp(path, "/etc/passwd") == 0 ? users : groups;
  return fmemopen(text, strlen(text), mode);
}

#undef setjmp
// Programs set jumps that they take only on errors which cannot happen here.
int setjmp(jmp_buf place) {
  (void)place;
  return 0;
}

void longjmp(jmp_buf place, int value) {
  (void)place, (void)value;
  runtime_fail("longjmp is not supported");
}

// Each is one instruction.
double sqrt(double value) { return __builtin_sqrt(value); }
double rint(double value) { return __builtin_rint(value); }
double floor(double value) { return __builtin_floor(value); }
double ceil(double value) { return __builtin_ceil(value); }
double trunc(double value) { return __builtin_trunc(value); }
