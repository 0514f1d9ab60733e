// yq.h's functions, and what guest/lib/ expects of the kernel.
#include "yq.h"

#include "lib/base/work.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

Heap document_heap, lasting_heap;
int nesting;
Work work;

void fail(const char *format, ...) {
  fflush(stdout);
  fputs("Error: ", stderr);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  exit(1);
}

Str text_printf(const char *format, ...) {
  Buf text = new_buf();
  va_list arguments;
  va_start(arguments, format);
  buf_vprintf(&text, format, arguments);
  va_end(arguments);
  return (Str){buf_cstr(&text), text.len};
}

Str text_without(Str text, Str suffix) {
  return str_ends(text, suffix) ? str_take(text, text.len - suffix.len) : text;
}

static _Noreturn void fail_with_file(const char *action, const char *path) {
  const char *reason = strerror(errno);
  fail("%s %s: %c%s", action, path, reason[0] | 32, reason + 1);
}

Str read_file(Heap *heap, const char *path) {
  int fd = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY);
  struct stat status;
  if (fd < 0 || fstat(fd, &status) != 0) fail_with_file("open", path);
  Buf text = {.heap = heap};
  buf_reserve(&text, size_of((uint64_t)status.st_size + 4096));
  for (;;) {
    char *room = buf_reserve(&text, 1024);
    ssize_t size = read(fd, room, text.cap - text.len - 1);
    if (size < 0) fail_with_file("read", path);
    if (size == 0) break;
    text.len += (size_t)size;
  }
  if (fd != STDIN_FILENO) close(fd);
  return (Str){buf_cstr(&text), text.len};
}

void work_checkpoint(void) {
  enum { SHARE = 10000 };
  work.left = SHARE;
  program_work(SHARE);
}

void *memory_resize(void *block, size_t size) {
  void *resized = realloc(block, MAX(size, 1));
  if (!resized) out_of_memory();
  return resized;
}

void *memory_alloc(size_t size) { return memory_resize(NULL, size); }
// No heap of yq's lasts.
void *memory_resize_clean(void *block, size_t size) { return memory_resize(block, size); }
void memory_free(void *block) { free(block); }
