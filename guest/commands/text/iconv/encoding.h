// Between UTF-8 and another encoding. Unicode's forms and the 8-bit encodings are converted here,
// and the rest by the C library. That is musl in WebAssembly, which puts "*" for what it lacks.
#pragma once

#include "lib/base/buf.h"

#include <iconv.h>

// All zero is UTF-8.
typedef struct {
  size_t unit; // bytes to a code unit; 0 for UTF-8 and for what the library converts
  bool big_endian, has_pairs;
  bool has_mark; // it starts with a byte order mark
  struct ByteTable *table;
  iconv_t converter;
  bool keeps_ascii;
} Encoding;

// In upper case, with only letters and digits.
const char *encoding_simple_name(Heap *heap, const char *name);
// False if the name is unknown.
bool encoding_open(Heap *heap, Encoding *encoding, const char *name, bool for_reading);
void encoding_close(Encoding *encoding);
// Takes the byte order from the first unit of `data`, if that is a mark, and returns the mark's
// size.
size_t encoding_read_mark(Encoding *encoding, Str data);

// These two append what they can convert, and move their input past that. This one is true if it
// stopped at bytes that are not valid, rather than at a character that is cut short.
bool encoding_read(const Encoding *encoding, Str *data, Buf *text);
// `text` is valid. It stops at a character that the encoding lacks.
void encoding_write(const Encoding *encoding, Str *text, Buf *data);
