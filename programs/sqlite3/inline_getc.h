// Put before SQLite's shell, whose .import calls fgetc for each byte.
#pragma once

#include <stdio.h>

// How musl's FILE starts. It keeps this layout for programs that were built against glibc's macro.
typedef struct __attribute__((may_alias)) {
  unsigned flags;
  unsigned char *next, *end;
} ReadBuffer;

static inline __attribute__((always_inline)) int inline_getc(FILE *file) {
  ReadBuffer *buffer = (ReadBuffer *)file;
  return buffer->next != buffer->end ? *buffer->next++ : fgetc(file);
}

#define fgetc inline_getc
