// The numbers that go before lines, more quickly than printf writes them.
#pragma once

#include "lib/base/buf.h"
#include "lib/base/simd.h"

enum { LINE_NUMBER_WIDTH_MAX = 32 };

// As "%*u".
static inline void line_number_append(Buf *out, uint64_t number, size_t width) {
  size_t size = 1;
  for (uint64_t limit = 10; size < 20 && number >= limit; limit *= 10) size++;
  char *field = buf_reserve(out, LINE_NUMBER_WIDTH_MAX);
  simd_store(field, simd_splat(' '));
  simd_store(field + 16, simd_splat(' '));
  out->len += MAX(size, width);
  char *at = out->data + out->len;
  do *--at = (char)('0' + number % 10);
  while (number /= 10);
}
