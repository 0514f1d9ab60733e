// Growable bytes and growable arrays.
#pragma once

#include "lib/base/str.h"

#include <stdarg.h>

// Start one as `Buf buf = {.heap = heap};`.
typedef struct {
  char *data;
  size_t len, cap;
  Heap *heap;
} Buf;

void buf_grow(Buf *buf, size_t extra);

// Room for `extra` more bytes. The caller fills some and adds to `len`.
static inline char *buf_reserve(Buf *buf, size_t extra) {
  if (UNLIKELY(extra >= buf->cap - buf->len)) buf_grow(buf, extra);
  return buf->data + buf->len;
}
static inline void buf_byte(Buf *buf, char byte) {
  *buf_reserve(buf, 1) = byte;
  buf->len++;
}
// `s` must not lie in `buf`.
static inline void buf_str(Buf *buf, Str s) {
  if (s.len == 0) return;
  memcpy(buf_reserve(buf, s.len), s.data, s.len);
  buf->len += s.len;
}
static inline void buf_text(Buf *buf, const char *text) { buf_str(buf, str_from(text)); }
static inline Str buf_view(const Buf *buf) { return (Str){buf->data ? buf->data : "", buf->len}; }
// The contents with a NUL after them, which `len` does not count.
static inline char *buf_cstr(Buf *buf) {
  *buf_reserve(buf, 1) = '\0';
  return buf->data;
}

void buf_repeat(Buf *buf, char byte, size_t count);
void buf_int(Buf *buf, int64_t value);
void buf_printf(Buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
void buf_vprintf(Buf *buf, const char *format, va_list args) PRINTF_LIKE(2, 0);
// Leaves it empty and usable.
void buf_free(Buf *buf);

// All zero is empty. The macros evaluate `vec` more than once.
#define VEC(Type)                                                                                  \
  struct {                                                                                         \
    __typeof__(Type) *items;                                                                       \
    size_t count, cap;                                                                             \
  }

void *vec_grow(Heap *heap, void *items, size_t *cap, size_t needed, size_t item_size);

#define vec_reserve(heap, vec, needed)                                                             \
  ((needed) > (vec)->cap ? (void)((vec)->items = (__typeof__((vec)->items))vec_grow(               \
                                      heap, (void *)(vec)->items, &(vec)->cap, needed,             \
                                      sizeof(__typeof__(*(vec)->items))))                          \
                         : (void)0)
#define vec_push(heap, vec, ...)                                                                   \
  do {                                                                                             \
    __typeof__(*(vec)->items) vec_pushed = __VA_ARGS__;                                            \
    vec_reserve(heap, vec, (vec)->count + 1);                                                      \
    (vec)->items[(vec)->count++] = vec_pushed;                                                     \
  } while (0)
#define vec_pop(vec) ((vec)->items[--(vec)->count])
#define vec_last(vec) ((vec)->items[(vec)->count - 1])
#define vec_free(heap, vec)                                                                        \
  (heap_free(heap, (void *)(vec)->items), (vec)->items = NULL, (vec)->count = (vec)->cap = 0)

typedef VEC(char *) Words;
typedef VEC(Str) Strs;
